/* Short-time spectra of an array, and their covariances. */

/* A hop's snapshots, from (7 half frames and 8 spare samples, mics) and half the window's values.
 * `power` gets the mean over microphones for each snapshot, then for each bin, then each band. */
void KERNEL(array_spectra)(const float *samples, int mics, const float *window,
                           const float *twiddles, const int32_t *order, float *snapshots,
                           float *power);

/* The sum of weight * x x^H over a hop's snapshots. `weights` has a row for each, or is NULL. */
void KERNEL(band_covariance)(const float *snapshots, const float *weights, int mics, float *out);
