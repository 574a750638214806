/* A packet is `count` coefficients in blocks. `levels` has an entry for every `shortest`
 * coefficients: the block there is `shortest << level` long, and starts at a multiple of its length.
 * `count` is a multiple of the longest block, `shortest << 4`. `scratch` holds `count` + 8. */

/* Quantise `coefficients`, given in steps, into `values` and code them.
 * Returns the bytes needed; no more than `capacity` are written. */
int KERNEL(pack_codes)(const float *coefficients, uint8_t *levels, int count, int shortest,
                       int32_t *values, int32_t *scratch, uint8_t *bytes, int capacity);

/* Any bytes give valid `levels` and bounded `values`. */
void KERNEL(unpack_codes)(uint8_t *bytes, int size, int count, int shortest, uint8_t *levels,
                          int32_t *values, int32_t *scratch);
