/* Takes one talker out of a window, so that the network can find the next. */

/* Turns down each bin by how well the talker explains it, and sums the window again.
 *   whitened, phases:  the snapshots of each of `hops`, as bin_cues gives them
 *   chosen:            0 for each hop that is to be skipped
 *   wave:              one snapshot: the talker's steering vector in each band
 *   inverse:           the covariance that whitened the snapshots
 *   weights:           (hops, 2, snapshots) rows, changed in place
 *   covariances:       (2, hops) of them, of `whitened` and of `phases`
 *   masses:            (hops, 2) sums of the weights */
void KERNEL(cancel_talker)(const float *whitened, const float *phases, const float *chosen, int hops,
                           const float *wave, const float *inverse, int mics, float *weights,
                           float *covariances, float *masses);
