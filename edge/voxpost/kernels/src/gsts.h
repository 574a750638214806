/* How the short-time spectrum of each gammatone band changes from frame to frame.
 *
 * `filters` is (3, bands): each pole's real and imaginary part, and its gain. `bands` is a
 * multiple of 8. `changes` is (frames, 4, bands): the frame's power, then its absolute distance,
 * Euclidean distance and cosine similarity to the frame before (unset in frame 0). `ranges` is
 * (frames / span, bands): the normalised range over each `span` frames. The spectrum has
 * 2 * half points, each standing for `coarseness` of the definition's. `roots` is as in
 * unordered_fft.h. Returns 0 without memory. */
int KERNEL(gsts)(const float *signal, int frames, int span, const float *window, int length, int hop,
                 const float *filters, int bands, int half, const float *roots,
                 float coarseness, float *changes, float *ranges);
