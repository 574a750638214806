/* A spatial mixture model: in each bin, every class (a talker, or the background) has a covariance.
 *
 * Eight neighbouring bins make a tile, and vectors run along a tile's bins.
 *   spectra:      (frames, tiles, mics, real and imaginary, 8)
 *   masks:        (frames, classes, 8 * tiles)
 *   covariances:  (classes, tiles, mics, mics, 8), packed as in bands.h, with a mean diagonal of 1 */

/* One round of expectation maximisation, for complex angular central Gaussians.
 *   shares:    (frames, classes, tiles): each class's prior share of the tile
 *   guide:     masks with a bin of margin at each end; a bin leans toward those around it
 *   learning:  (frames, classes): how far each class learns from each frame
 *   priors:    (classes, tiles, mics, mics): what is added to the sum for each covariance
 *   settled:   sums over earlier frames. Each class's are scaled by `keep`, and then the first
 *              `retiring` frames join them */
void KERNEL(fit_mixture)(const float *spectra, int frames, int tiles, int mics, int classes,
                         const float *shares, const float *guide, const float *learning,
                         const float *priors, const float *keep, int retiring, float *settled,
                         float *covariances, float *masks);

/* The multichannel Wiener filter, for classes whose variances are given like masks. `out` is
 * (classes - 1, frames, 8 * tiles + 1) complex bins: each talker, as the first microphone hears them. */
void KERNEL(wiener_filter)(const float *spectra, int frames, int tiles, int mics, int classes,
                           const float *covariances, const float *variances, float *out);

/* Lays out (mics, frames, 8 * tiles + 1) complex bins as spectra. The last bin is left out. */
void KERNEL(tile_spectra)(const float *bins, int frames, int tiles, int mics, float *spectra);
