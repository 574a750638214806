/* Power spectra of LANES real signals at once, one signal a lane, so that no step shuffles.
 *
 * A real signal of 2 * half samples is packed into `half` complex ones (even samples real, odd
 * imaginary). kernels/fft.py makes the two tables. */
#ifndef VOXPOST_FFT_H
#define VOXPOST_FFT_H

#include "simd.h"

typedef struct { vec re, im; } cvec;

typedef struct {
    int half;
    const float *twiddles; /* exp(-2 pi i k / (2 half)) for k < 2 half, as pairs */
    const int32_t *order;  /* the bit reversal of 0 .. half - 1 */
} fft_plan;

INLINE cvec cadd(cvec a, cvec b) { return (cvec){a.re + b.re, a.im + b.im}; }

INLINE cvec csub(cvec a, cvec b) { return (cvec){a.re - b.re, a.im - b.im}; }

INLINE cvec turn(cvec a, const float *by) {
    return (cvec){a.re * by[0] - a.im * by[1], a.re * by[1] + a.im * by[0]};
}

/* Two radix-2 steps on z[0], z[gap], z[2 gap] and z[3 gap], before their twiddles. */
INLINE void butterfly(const cvec *z, int gap, cvec out[4]) {
    cvec sum0 = cadd(z[0], z[2 * gap]), sum1 = cadd(z[gap], z[3 * gap]);
    cvec difference0 = csub(z[0], z[2 * gap]), difference1 = csub(z[gap], z[3 * gap]);
    out[0] = cadd(sum0, sum1);
    out[1] = csub(sum0, sum1);
    out[2] = (cvec){difference0.re + difference1.im, difference0.im - difference1.re};
    out[3] = (cvec){difference0.re - difference1.im, difference0.im + difference1.re};
}

INLINE void spread(cvec *z, int gap, const cvec parts[4], const float *twiddles, int step) {
    z[0] = parts[0];
    z[gap] = turn(parts[1], twiddles + 2 * step);
    z[2 * gap] = turn(parts[2], twiddles + step);
    z[3 * gap] = turn(parts[3], twiddles + 3 * step);
}

/* One radix-4 pass over `size` points; `step` floats part its twiddles in the table. */
INLINE void radix4(cvec *z, int size, const float *twiddles, int step) {
    cvec parts[4];
    butterfly(z, size / 4, parts);
    for (int part = 0; part < 4; part++) z[part * (size / 4)] = parts[part];
    for (int k = 1; k < size / 4; k++) {
        butterfly(z + k, size / 4, parts);
        spread(z + k, size / 4, parts, twiddles, k * step);
    }
}

INLINE void radix2(cvec *z, int size, const float *twiddles, int step) {
    for (int k = 0; k < size / 2; k++) {
        cvec a = z[k], b = z[k + size / 2];
        z[k] = cadd(a, b);
        z[k + size / 2] = turn(csub(a, b), twiddles + k * step);
    }
}

/* In place and depth first, which keeps it in the cache. The result is in bit-reversed order. */
static void transform(cvec *z, int size, const float *twiddles, int step) {
    if (size == 16) {
        radix4(z, 16, twiddles, step);
        for (int part = 0; part < 4; part++) radix4(z + 4 * part, 4, twiddles, 0);
        return;
    }
    int parts = size & 0x55555555 ? 4 : 2;
    if (parts == 4) radix4(z, size, twiddles, step);
    else radix2(z, size, twiddles, step);
    for (int part = 0; part < parts; part++)
        transform(z + part * (size / parts), size / parts, twiddles, step * parts);
}

/* The same, when only the first `filled` points are set and the rest count as zero. The first
 * pass over zero padding is no more than a copy with twiddles. */
INLINE void transform_padded(const fft_plan *plan, cvec *z, int filled) {
    int parts = 4 * filled <= plan->half ? 4 : 2 * filled <= plan->half ? 2 : 1;
    int size = plan->half / parts;
    for (int k = 0; k < filled && parts == 4; k++)
        spread(z + k, size, (cvec[4]){z[k], z[k], z[k], z[k]}, plan->twiddles, 4 * k);
    for (int k = 0; k < filled && parts == 2; k++) z[k + size] = turn(z[k], plan->twiddles + 4 * k);
    for (cvec *part = z; part < z + plan->half; part += size) {
        memset(part + filled, 0, (size_t)(size - filled) * sizeof *z);
        transform(part, size, plan->twiddles, 4 * parts);
    }
}

/* Twice bin k of the real signal, and twice the conjugate of bin half - k, from the transformed z. */
INLINE void spectrum_pair(const fft_plan *plan, const cvec *z, int k, cvec *low, cvec *high) {
    cvec a = z[plan->order[k]], b = z[plan->order[(plan->half - k) & (plan->half - 1)]];
    cvec even = {a.re + b.re, a.im - b.im};
    cvec odd = turn((cvec){a.im + b.im, b.re - a.re}, plan->twiddles + 2 * k);
    *low = cadd(even, odd);
    *high = csub(even, odd);
}

/* Four times the power in those two bins. */
INLINE void power_pair(const fft_plan *plan, const cvec *z, int k, vec *low, vec *high) {
    cvec sum, difference;
    spectrum_pair(plan, z, k, &sum, &difference);
    *low = sum.re * sum.re + sum.im * sum.im;
    *high = difference.re * difference.re + difference.im * difference.im;
}

#endif
