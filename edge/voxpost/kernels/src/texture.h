/* What tells a voice from a machine besides its levels: how its tones move, and where it is. */

/* Three groups of 4 rows, from the phase that each bin gains from frame to frame: how pure a tone
 * it is, then how well that tone matches the last hop's, then which way it has slid since. */
void KERNEL(tone_rows)(const float *snapshots, const float *last_snapshots, int mics, float *rows);

/* Three rows of means over pairs: 1 less the hop's squared coherence, the same for the background,
 * and the squared distance between their coherences. With one microphone all are 1. */
void KERNEL(coherence_rows)(const float *covariance, const float *background, int mics, float *rows);
