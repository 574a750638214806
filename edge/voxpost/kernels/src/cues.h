/* How far each bin of a hop can be trusted to point at a talker. */

/* Whitens and normalises a hop, and gives each bin's cues: (snapshots, 20) rows.
 *   inverse:    the covariance that undoes the background's
 *   room:       4 rows of the background's power in each bin of a band, then 4 rows copied into the cues
 *   memory:     11 rows that carry decaying peaks from hop to hop
 *   whitened:   7 frames of snapshots; the first is the last hop's last
 *   phases:     the snapshots at unit magnitude (the phase transform) */
void KERNEL(bin_cues)(const float *snapshots, const float *power, const float *inverse,
                      const float *room, const float *gains, int mics, float *memory,
                      float *whitened, float *phases, float *cues);
