#include "bands.h"
#include "texture.h"

enum { GROUP = BINS_PER_BAND * BANDS, TONES = 6 * GROUP, COHERENCES = 9 * GROUP };

/* Levels are cut off this far below the peak. */
static const float RANGE = 13, LIMIT = 2, LEAST_INCOHERENCE = 0.003f;

/* Within 1e-5: the exponent, and a series for the mantissa. */
INLINE vec vlog(vec x) {
    vec mantissa = (vec)(((ivec)x & 0x007fffff) | 0x3f800000);
    vec z = (mantissa - 1) / (mantissa + 1), square = z * z;
    vec series = 2 + square * (2 / 3.0f + square * (2 / 5.0f + square * 0.31f));
    return __builtin_convertvector(((ivec)x >> 23) - 127, vec) * 0.69314718f + z * series;
}

INLINE vec limited(vec x) { return vmin(vmax(x, splat(-LIMIT)), splat(LIMIT)); }

INLINE vec against(vec level, float peak) { return vmax(level - (peak - RANGE / 2), splat(-RANGE / 2)); }

INLINE void level_rows(const float *power, const float *level, const float *last_level,
                       const float *background_level, float peak, float *rows) {
    for (int at = 0; at < GROUP; at += LANES) {
        vec now = against(load(level + at), peak);
        store(rows + at, limited(now * 0.25f));
        store(rows + GROUP + at, limited((now - against(load(background_level + at), peak)) * 0.25f));
        store(rows + 2 * GROUP + at, limited((now - against(load(last_level + at), peak)) * (1 / 3.0f)));
        for (int third = 0; third < 3; third++) {
            vec mean = (load(power + 2 * third * GROUP + at) + load(power + (2 * third + 1) * GROUP + at)) * 0.5f;
            store(rows + (3 + third) * GROUP + at, limited((against(vlog(mean), peak) - now) * 0.5f));
        }
    }
}

/* The mean turn from frame to frame. Its size is 1 for a steady tone. */
INLINE phasor phase_advance(const float *snapshots, int mics) {
    phasor sum = {0};
    vec power = splat(TINY);
    for (int mic = 0; mic < mics; mic++)
        for (int frame = 1; frame < FRAMES; frame++) {
            phasor before = load_phasor(snapshots, (frame - 1) * BINS_PER_BAND * mics + mic);
            phasor now = load_phasor(snapshots, frame * BINS_PER_BAND * mics + mic);
            sum = add_correlation(sum, now, before);
            power += power_of(now) + power_of(before);
        }
    return (phasor){2 * sum.re / power, 2 * sum.im / power};
}

INLINE void tone_rows(const float *snapshots, const float *last_snapshots, int mics, float *rows) {
    for (int place = 0; place < BINS_PER_BAND; place++)
        EACH_BAND(band) {
            int at = place * mics * 2 * BANDS + band;
            phasor now = phase_advance(snapshots + at, mics);
            phasor change = add_correlation((phasor){0}, now, phase_advance(last_snapshots + at, mics));
            store(rows + place * BANDS + band, power_of(now));
            store(rows + (BINS_PER_BAND + place) * BANDS + band, change.re);
            store(rows + (2 * BINS_PER_BAND + place) * BANDS + band, change.im);
        }
}

INLINE phasor coherence(const float *covariance, int mics, int i, int j) {
    vec first = vsqrt(load(covariance + i * (mics + 1) * BANDS) + TINY);
    vec scale = 1 / (first * vsqrt(load(covariance + j * (mics + 1) * BANDS) + TINY));
    return (phasor){load(covariance + (i * mics + j) * BANDS) * scale,
                    load(covariance + (j * mics + i) * BANDS) * scale};
}

INLINE void coherence_rows(const float *covariance, const float *background, int mics, float *rows) {
    float share = mics > 1 ? 2.0f / (float)(mics * (mics - 1)) : 0;
    EACH_BAND(band) {
        vec hop = {0}, room = {0}, apart = splat(mics > 1 ? 0 : 1);
        for (int i = 0; i < mics; i++)
            for (int j = i + 1; j < mics; j++) {
                phasor now = coherence(covariance + band, mics, i, j);
                phasor usual = coherence(background + band, mics, i, j);
                hop += power_of(now) * share;
                room += power_of(usual) * share;
                apart += power_of((phasor){now.re - usual.re, now.im - usual.im}) * share;
            }
        vec measures[3] = {1 - hop, 1 - room, apart};
        for (int row = 0; row < 3; row++)
            store(rows + row * BANDS + band, limited(vlog(vmax(measures[row], splat(0)) + LEAST_INCOHERENCE) * (1 / 3.0f)));
    }
}

void KERNEL(vad_features)(const float *snapshots, const float *last_snapshots, const float *power,
                          const float *level, const float *last_level, const float *background_level,
                          const float *covariance, const float *background, int mics, float peak,
                          float *rows) {
    level_rows(power, level, last_level, background_level, peak, rows);
    tone_rows(snapshots, last_snapshots, mics, rows + TONES);
    coherence_rows(covariance, background, mics, rows + COHERENCES);
    EACH_BAND(band) store(rows + COHERENCES + 3 * BANDS + band, splat(2.0f / (float)mics));
}
