/* Level statistics of each channel of `frames` x `channels` interleaved samples.
 * `out` is 5 x `channels`: mean, mean square, lowest, highest, and the mean square of
 * the difference between neighbouring samples. */
void KERNEL(channel_levels)(const float *samples, int frames, int channels, float *out);
