#include "bands.h"
#include "texture.h"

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

void KERNEL(tone_rows)(const float *snapshots, const float *last_snapshots, int mics, float *rows) {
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

void KERNEL(coherence_rows)(const float *covariance, const float *background, int mics, float *rows) {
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
        store(rows + band, 1 - hop);
        store(rows + BANDS + band, 1 - room);
        store(rows + 2 * BANDS + band, apart);
    }
}
