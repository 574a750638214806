/* GSTS with one band a lane: a recursive gammatone, then each frame's spectrum and its sums. */
#include <stdlib.h>

#include "fft.h"
#include "gsts.h"

#define TINY 1e-30f
#define KEEP_NORMAL 1e-7f /* an offset that stops a filter from decaying into slow denormals */

typedef struct { cvec pole, stage[4]; vec gain, due_next, due_later; } gammatone;
typedef struct { vec last, most, least; } bin_history;
typedef struct { vec power, squares, absolute, squared; } sums;

INLINE cvec multiply(cvec a, cvec b) {
    return (cvec){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

/* Exactly the real part of the response n^3 p^n: four poles at p, then p/z + 4 (p/z)^2 + (p/z)^3. */
INLINE void filter(gammatone *state, const float *signal, int count, vec *out) {
    gammatone g = *state;
    const cvec squared = multiply(g.pole, g.pole);
    for (int n = 0; n < count; n++) {
        cvec once = multiply(g.pole, g.stage[3]);
        out[n] = g.gain * (once.re + g.due_next);
        g.due_next = 4 * multiply(g.pole, once).re + g.due_later;
        g.due_later = multiply(squared, once).re;
        g.stage[0] = multiply(g.pole, g.stage[0]);
        g.stage[0].re += signal[n] + KEEP_NORMAL;
        g.stage[1] = cadd(multiply(g.pole, g.stage[1]), g.stage[0]);
        g.stage[2] = cadd(multiply(g.pole, g.stage[2]), g.stage[1]);
        g.stage[3] = cadd(once, g.stage[2]);
    }
    *state = g;
}

INLINE void add_bin(sums *total, bin_history *bin, vec power, float weight) {
    vec change = power - bin->last;
    total->power += weight * power;
    total->squares += weight * power * power;
    total->absolute += weight * vabs(change);
    total->squared += weight * change * change;
    *bin = (bin_history){power, vmax(bin->most, power), vmin(bin->least, power)};
}

INLINE sums compare_spectrum(const fft_plan *plan, const cvec *z, bin_history *bins, float edge) {
    sums total = {0};
    vec low, high;
    power_pair(plan, z, 0, &low, &high);
    add_bin(&total, bins, low, edge);
    add_bin(&total, bins + plan->half, high, edge);
    for (int k = 1; k < plan->half / 2; k++) {
        power_pair(plan, z, k, &low, &high);
        add_bin(&total, bins + k, low, 1);
        add_bin(&total, bins + plan->half - k, high, 1);
    }
    power_pair(plan, z, plan->half / 2, &low, &high);
    add_bin(&total, bins + plan->half / 2, low, 1);
    return total;
}

/* The normalised range since the last call. */
INLINE vec take_range(bin_history *bins, int half, float edge) {
    vec most = splat(TINY), least = splat(TINY);
    for (int k = 0; k <= half; k++) {
        float weight = k % half ? 1 : edge;
        most += weight * bins[k].most;
        least += weight * bins[k].least;
        bins[k].most = splat(0);
        bins[k].least = splat(INFINITY);
    }
    return (most - least) / most;
}

INLINE void store_changes(float *row, int bands, sums now, sums before, float coarseness) {
    vec product = 0.5f * (now.squares + before.squares - now.squared);
    store(row, now.power * coarseness);
    store(row + bands, now.absolute / (before.power + TINY));
    store(row + 2 * bands, vsqrt(now.squared / coarseness) / (before.power + TINY));
    store(row + 3 * bands, (product + TINY) / (vsqrt(now.squares) * vsqrt(before.squares) + TINY));
}

int KERNEL(gsts)(const float *signal, int frames, int span, const float *window, int length, int hop,
                 const float *filters, int bands, int half, const float *twiddles,
                 const int32_t *order, float coarseness, float *changes, float *ranges) {
    const fft_plan plan = {half, twiddles, order};
    const float edge = (coarseness + 1) / (2 * coarseness); /* the end bins have one neighbour */
    const size_t bytes = (size_t)(2 * half + 3 * (half + 1) + length) * sizeof(vec);
    cvec *z = aligned_alloc(64, (bytes + 63) / 64 * 64);
    if (!z) return 0;
    bin_history *bins = (bin_history *)(z + half);
    vec *band = (vec *)(bins + half + 1), *packed = (vec *)z;

    for (int first = 0; first < bands; first += LANES) {
        gammatone state = {.pole = {load(filters + first), load(filters + bands + first)},
                           .gain = load(filters + 2 * bands + first)};
        sums before = {0};
        for (int k = 0; k <= half; k++) bins[k] = (bin_history){.least = splat(INFINITY)};
        filter(&state, signal, length - hop, band + hop);
        for (int frame = 0; frame < frames; frame++) {
            memmove(band, band + hop, (size_t)(length - hop) * sizeof *band);
            filter(&state, signal + (size_t)frame * hop + length - hop, hop, band + length - hop);
            for (int n = 0; n < length; n++) packed[n] = band[n] * window[n];
            if (length % 2) packed[length] = splat(0);
            transform_padded(&plan, z, (length + 1) / 2);
            sums now = compare_spectrum(&plan, z, bins, edge);
            store_changes(changes + (size_t)frame * 4 * bands + first, bands, now, before, coarseness);
            before = now;
            if ((frame + 1) % span == 0)
                store(ranges + frame / span * bands + first, take_range(bins, half, edge));
        }
    }
    free(z);
    return 1;
}
