/* Steered response maps: band covariances sampled at the delays that each direction implies. */

/* Fills `maps`, (9 maps, 2, directions): the second half is for the opposite directions.
 *   table:        (directions / 8, 60 bands, pairs, cosine and sine, 8) of each pair's phase lag
 *   covariances:  whitened, whitened with hops counting alike, phase transform, background inverse
 *   response:     each microphone's complex gain
 * The maps: whitened beam in three groups of bands; the same with hops alike; GCC-PHAT in three
 * groups; GCC-PHAT with no phase correction; its envelope. Only the first four have the diagonal. */
void KERNEL(steer)(const float *table, int directions, const float *covariances,
                   const float *response, int mics, float *scratch, float *maps);

/* Turns those maps into the nine that direction/planes.py names, with the directions in `order`.
 * Each loses its mean, is divided by the peak of the whole that it is part of, and is kept within
 * 1.5 either way. */
void KERNEL(scale_maps)(const float *steered, const int32_t *order, int directions, float *maps,
                        float *peaks);
