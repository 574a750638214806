/* The VAD's input: a hop's levels, how its tones move, and where it comes from. */

/* Fills 40 rows, none beyond 2 either way:
 *   24  four each of the level; its rise over the background; over the last hop; in each third
 *   12  four each of how pure a tone each bin is; its match to the last hop's; which way it slid
 *    3  a third of the logarithm of: 1 less the hop's squared coherence, the same for the
 *       background, and the squared distance between their coherences, as means over pairs
 *    1  2 / mics
 * Levels are in nepers, and are taken against `peak`. */
void KERNEL(vad_features)(const float *snapshots, const float *last_snapshots, const float *power,
                          const float *level, const float *last_level, const float *background_level,
                          const float *covariance, const float *background, int mics, float peak,
                          float *rows);
