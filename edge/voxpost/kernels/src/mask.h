/* The mask network, from each bin's cues to its (2, snapshots) rows of weights.
 *
 * Each bin goes through a perceptron, 20 -> 16 -> 8 -> 2. The 16, averaged over a band, are also
 * shown to the frames and bands around it, and what those make of them is added to the 8.
 * `layers` holds each layer's (inputs, outputs) kernel and then its biases, in the order of
 * MASK_LAYERS in kernels/spatial.py. */
void KERNEL(bin_masks)(const float *cues, const float *layers, float *weights);
