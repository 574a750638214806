/* The layout that the direction kernels share. kernels/spatial.py names the same sizes.
 *
 * A hop has FRAMES frames of 256 bins. Four neighbouring bins make a band, and a row holds one
 * number for each band, so vectors run along bands and no kernel needs a shuffle.
 *   a snapshot:    [microphone][real, imaginary] rows, for one frame and one bin of each band
 *   a covariance:  [i][j] rows: real parts where i <= j, and those entries' imaginary parts at [j][i] */
#ifndef VOXPOST_BANDS_H
#define VOXPOST_BANDS_H

#include "simd.h"

enum { BANDS = 64, BINS_PER_BAND = 4, FRAMES = 6, SNAPSHOTS = FRAMES * BINS_PER_BAND, MAX_MICS = 16 };

#define TINY 1e-15f
#define SILENT_POWER 2e-10f
#define EACH_BAND(band) for (int band = 0; band < BANDS; band += LANES)

typedef struct {
    vec re, im;
} phasor;

INLINE phasor load_phasor(const float *snapshot, int mic) {
    return (phasor){load(snapshot + 2 * mic * BANDS), load(snapshot + (2 * mic + 1) * BANDS)};
}

INLINE void store_phasor(float *snapshot, int mic, phasor x, vec scale) {
    store(snapshot + 2 * mic * BANDS, x.re * scale);
    store(snapshot + (2 * mic + 1) * BANDS, x.im * scale);
}

/* sum + a b, and sum + a conj(b) */
INLINE phasor add_product(phasor sum, phasor a, phasor b) {
    return (phasor){sum.re + a.re * b.re - a.im * b.im, sum.im + a.im * b.re + a.re * b.im};
}

INLINE phasor add_correlation(phasor sum, phasor a, phasor b) {
    return (phasor){sum.re + a.re * b.re + a.im * b.im, sum.im + a.im * b.re - a.re * b.im};
}

INLINE vec power_of(phasor x) { return x.re * x.re + x.im * x.im; }

/* Within 0.01: the exponent, and a parabola through the mantissa. */
INLINE vec rough_log2(vec x) {
    ivec bits = (ivec)(x + TINY);
    vec rest = (vec)((bits & 0x007fffff) | 0x3f800000) - 1;
    return __builtin_convertvector((bits >> 23) - 127, vec) + rest * (1.3466f - 0.3466f * rest);
}

#endif
