#include "bands.h"
#include "fft.h"
#include "spectra.h"

enum { BINS = BANDS * BINS_PER_BAND, RUMBLE_BINS = 2 };

/* One frame of LANES microphones. Lanes past the last microphone hold later samples, unused. */
INLINE void frame_bins(const float *samples, int mics, const float *window, const fft_plan *plan,
                       cvec *bins) {
    cvec z[BINS];
    for (int k = 0; k < BINS; k++, samples += 2 * mics, window += 2)
        z[k] = (cvec){load(samples) * window[0], load(samples + mics) * window[1]};
    transform_padded(plan, z, BINS);
    for (int k = 1; k <= BINS / 2; k++) {
        cvec low, high;
        spectrum_pair(plan, z, k, &low, &high);
        bins[BINS - k] = (cvec){high.re, -high.im};
        bins[k] = low;
    }
    memset(bins, 0, RUMBLE_BINS * sizeof *bins);
}

/* Copies one lane of a frame's bins into that microphone's rows of the frame's snapshots. */
INLINE void sort_bins(const cvec *bins, int lane, int mics, float *rows) {
    for (int place = 0; place < BINS_PER_BAND; place++, rows += 2 * mics * BANDS)
#pragma GCC unroll 8
        for (int band = 0; band < BANDS; band++) {
            rows[band] = bins[band * BINS_PER_BAND + place].re[lane];
            rows[BANDS + band] = bins[band * BINS_PER_BAND + place].im[lane];
        }
}

INLINE void mean_powers(const float *snapshots, int mics, float *power) {
    vec places[BINS_PER_BAND] = {0}, band = {0};
    for (int at = 0; at < SNAPSHOTS; at++) {
        vec sum = {0};
        for (int mic = 0; mic < mics; mic++) sum += power_of(load_phasor(snapshots, at * mics + mic));
        sum = sum * (1.0f / (float)mics) + SILENT_POWER;
        store(power + at * BANDS, sum);
        places[at % BINS_PER_BAND] += sum * (1.0f / FRAMES);
    }
    for (int place = 0; place < BINS_PER_BAND; place++) {
        store(power + (SNAPSHOTS + place) * BANDS, places[place]);
        band += places[place] * (1.0f / BINS_PER_BAND);
    }
    store(power + (SNAPSHOTS + BINS_PER_BAND) * BANDS, band);
}

void KERNEL(array_spectra)(const float *samples, int mics, const float *window,
                           const float *twiddles, const int32_t *order, float *snapshots,
                           float *power) {
    fft_plan plan = {BINS, twiddles, order};
    cvec bins[BINS];
    for (int frame = 0; frame < FRAMES; frame++)
        for (int first = 0; first < mics; first += LANES) {
            frame_bins(samples + frame * BINS * mics + first, mics, window, &plan, bins);
            for (int mic = first; mic < mics && mic < first + LANES; mic++)
                sort_bins(bins, mic - first, mics, snapshots + (frame * BINS_PER_BAND * mics + mic) * 2 * BANDS);
        }
    EACH_BAND(band) mean_powers(snapshots + band, mics, power + band);
}

/* Row `mic` of the covariance, from the diagonal on. */
INLINE void covariance_row(const float *snapshots, const float *weights, int mics, int mic,
                           float *out) {
    int stride = 2 * mics * BANDS;
    phasor own[SNAPSHOTS];
    for (int at = 0; at < SNAPSHOTS; at++) {
        vec weight = weights ? load(weights + at * BANDS) : splat(1);
        phasor x = load_phasor(snapshots + at * stride, mic);
        own[at] = (phasor){x.re * weight, x.im * weight};
    }
    for (int other = mic; other < mics; other++) {
        phasor even = {0}, odd = {0}; /* two sums hide the latency of each */
        for (int at = 0; at < SNAPSHOTS; at += 2) {
            const float *snapshot = snapshots + at * stride;
            even = add_correlation(even, own[at], load_phasor(snapshot, other));
            odd = add_correlation(odd, own[at + 1], load_phasor(snapshot + stride, other));
        }
        store(out + (other * mics + mic) * BANDS, even.im + odd.im);
        store(out + (mic * mics + other) * BANDS, even.re + odd.re); /* last, for the diagonal */
    }
}

void KERNEL(band_covariance)(const float *snapshots, const float *weights, int mics, float *out) {
    EACH_BAND(band)
        for (int mic = 0; mic < mics; mic++)
            covariance_row(snapshots + band, weights ? weights + band : NULL, mics, mic, out + band);
}
