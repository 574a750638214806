/* The period of each frame by forward cross-correlation (Boersma 1993), on the best path.
 *
 * Frame i starts at sample i * hop and reads 2 * longest + 32 samples. `taps` is (32, 8): sinc
 * weights for offsets of -1 to 3/4 of a sample. `track` is (3, frames): the period in samples, the
 * correlation there, and the frame's highest correlation. Returns 0 without memory. */
int KERNEL(track_periods)(const float *signal, int frames, int hop, int shortest, int longest,
                          const float *taps, float *track);

/* Glottal pulses between samples `start` and `stop`, each matched to its neighbour's waveform.
 *
 * `periods` holds one period, from 16 to 1,000 samples, for each sample of the signal. `pulses` is
 * (capacity, 2): the time in samples and the amplitude, which is 0 at both ends. Returns how many. */
int KERNEL(find_pulses)(const float *signal, const float *periods, int count, int start, int stop,
                        double *pulses, int capacity);
