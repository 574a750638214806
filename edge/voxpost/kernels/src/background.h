/* Follow the steady noise under `frames` x `cells` powers, all positive.
 * `state` is 2 x `cells`, zero at first: the noise power, and how likely speech has lately been.
 * `seen` counts the frames of earlier calls. `noise` gets the estimate after each frame. */
void KERNEL(track_background)(const float *powers, int frames, int cells, int seen, float *state,
                              float *noise);
