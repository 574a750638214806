/* GSTS with one band a lane: a recursive gammatone, then each frame's spectrum and its sums. */
#include <stdlib.h>

#include "unordered_fft.h"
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

/* Filter the samples from `from` up to `to`, and return `to`. Sample n goes to ring[n % length]. */
INLINE size_t fill_ring(gammatone *state, const float *signal, size_t from, size_t to, vec *ring,
                        size_t length) {
    while (from < to) {
        const size_t room = length - from % length, count = to - from < room ? to - from : room;
        filter(state, signal + from, count, ring + from % length);
        from += count;
    }
    return to;
}

INLINE void apply_window(const vec *ring, int oldest, const float *window, int length, vec *out) {
    const int wrap = length - oldest;
#pragma GCC unroll 4
    for (int n = 0; n < wrap; n++) out[n] = ring[oldest + n] * window[n];
#pragma GCC unroll 4
    for (int n = wrap; n < length; n++) out[n] = ring[n - wrap] * window[n];
}

INLINE void add_bin(sums *total, bin_history *bin, cvec value, float weight) {
    const vec power = value.re * value.re + value.im * value.im, change = power - bin->last;
    total->power += weight * power;
    total->squares += weight * power * power;
    total->absolute += weight * vabs(change);
    total->squared += weight * change * change;
    *bin = (bin_history){power, vmax(bin->most, power), vmin(bin->least, power)};
}

/* The last pass over `count` points goes straight into the sums. */
static __attribute__((noinline)) void add_bins(sums *total, bin_history *bins, const cvec *z, int count,
                                               const float *roots) {
    sums s = *total;
    for (int node = count / 4; node < count / 2; node++, z += 4, bins += 4) {
        cvec parts[4];
        quarter(z[0], z[1], z[2], z[3], root_of(roots, node), parts);
        for (int part = 0; part < 4; part++) add_bin(&s, bins + part, parts[part], 1);
    }
    *total = s;
}

/* `frame` is destroyed. The two end bins come first in `bins`, and count `edge` times. */
INLINE sums compare_spectrum(vec *frame, int length, int size, cvec *z, const float *roots,
                             bin_history *bins, float edge) {
    sums total = {0};
    for (; size > 16; size /= 2) {
        const vec *odd = split_real(frame, length, size);
        reduce_to_fours(odd, odd + size / 4, size / 4, roots, z);
        add_bins(&total, bins + size / 4 + 1, z, size / 4, roots);
    }
    cvec last[9];
    last_sixteen(frame, roots, last);
    for (int k = 0; k < 9; k++) add_bin(&total, bins + k, last[k], k < 2 ? edge : 1);
    return total;
}

/* The normalised range since the last call. */
INLINE vec take_range(bin_history *bins, int half, float edge) {
    vec most = splat(TINY), least = splat(TINY);
    for (int k = 0; k <= half; k++) {
        float weight = k < 2 ? edge : 1;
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
                 const float *filters, int bands, int half, const float *roots,
                 float coarseness, float *changes, float *ranges) {
    const float edge = (coarseness + 1) / (2 * coarseness); /* the end bins have one neighbour */
    const size_t bytes = (size_t)(half + 3 * (half + 1) + length + 2 * half) * sizeof(vec);
    cvec *z = aligned_alloc(64, (bytes + 63) / 64 * 64);
    if (!z) return 0;
    bin_history *bins = (bin_history *)(z + half / 2);
    vec *band = (vec *)(bins + half + 1), *windowed = band + length;
    int padded = 1; /* split_real overwrites this many */
    while (padded < length) padded *= 2;
    memset(windowed, 0, 2 * half * sizeof *windowed);

    for (int first = 0; first < bands; first += LANES) {
        gammatone state = {.pole = {load(filters + first), load(filters + bands + first)},
                           .gain = load(filters + 2 * bands + first)};
        sums before = {0};
        for (int k = 0; k <= half; k++) bins[k] = (bin_history){.least = splat(INFINITY)};
        size_t filtered = 0;
        for (int frame = 0; frame < frames; frame++) {
            filtered = fill_ring(&state, signal, filtered, (size_t)frame * hop + length, band, length);
            apply_window(band, filtered % length, window, length, windowed);
            memset(windowed + length, 0, (size_t)(padded - length) * sizeof *windowed);
            sums now = compare_spectrum(windowed, length, 2 * half, z, roots, bins, edge);
            store_changes(changes + (size_t)frame * 4 * bands + first, bands, now, before, coarseness);
            before = now;
            if ((frame + 1) % span == 0)
                store(ranges + frame / span * bands + first, take_range(bins, half, edge));
        }
    }
    free(z);
    return 1;
}
