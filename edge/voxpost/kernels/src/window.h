/* A ring of six masked hops. Everything comes in two kinds: whitened, and phase-transformed.
 *   snapshots:    (6, 2) hops of them, as bin_cues gives them
 *   weights:      (6, 2, snapshots) rows
 *   covariances:  (6, 2) of them, weighted
 *   masses:       (6, 2) sums of the weights
 * `newest` is the ring's latest slot, and `hops` counts back from it. */

/* A hop's weights are its `masks`, times a row that is 0 in the bands that cannot be used. */
void KERNEL(add_to_window)(const float *whitened, const float *phases, const float *masks,
                           const float *usable, int mics, int newest, float *snapshots,
                           float *weights, float *covariances, float *masses);

/* Turns down each bin's weights, from `before`, by how well one talker explains it. `wave` is their
 * steering vector, as one snapshot, and `inverse` is the covariance that whitened the snapshots. */
void KERNEL(cancel_talker)(const float *snapshots, const float *before, const float *wave,
                           const float *inverse, int mics, int newest, int hops, float *weights,
                           float *covariances, float *masses);

/* The first three covariances that `steer` takes, and the two total masses. */
void KERNEL(sum_window)(const float *covariances, const float *masses, int mics, int newest, int hops,
                        float *summed, float *totals);
