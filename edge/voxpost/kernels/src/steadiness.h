/* Describes how steady the last 0.77 s of sound has been, whatever its level.
 *
 * `samples` holds 640 old samples, then a hop of 1,536: four frames of 1,024, which join the
 * (32, 178) `history`. A row of that starts with the frame's level, in bels. `features` gets 97
 * values. The tables are those of a 1,024-point and of a 512-point FFT. Returns the lowest level
 * of the last 0.2 s. */
float KERNEL(describe_steadiness)(const float *samples, const float *window, const float *twiddles,
                                  const int32_t *order, const float *short_twiddles,
                                  const int32_t *short_order, float *history, float *features);
