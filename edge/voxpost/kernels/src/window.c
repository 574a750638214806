#include "bands.h"
#include "spectra.h"
#include "window.h"

enum { HOPS = 6, KINDS = 2, WEIGHTS = SNAPSHOTS * BANDS };

/* So that one loud clatter cannot outvote the rest, the second sum counts hops nearly alike: each
 * is divided by its own mass plus this share of the mean. */
static const float ALIKE_SHARE = 0.3f;

INLINE int slot_of(int newest, int age) { return (newest + HOPS - age) % HOPS; }

/* Brings one slot's covariances and masses into line with its weights. */
INLINE void sum_slot(const float *snapshots, const float *weights, int mics, int slot,
                     float *covariances, float *masses) {
    for (int at = slot * KINDS; at < (slot + 1) * KINDS; at++) {
        vec sums[4] = {0};
        for (int bin = 0; bin < WEIGHTS; bin += 4 * LANES)
            for (int part = 0; part < 4; part++) sums[part] += load(weights + at * WEIGHTS + bin + part * LANES);
        masses[at] = lane_sum(sums[0] + sums[1] + sums[2] + sums[3]);
        KERNEL(band_covariance)(snapshots + at * 2 * mics * WEIGHTS, weights + at * WEIGHTS, mics,
                                covariances + at * mics * mics * BANDS);
    }
}

void KERNEL(add_to_window)(const float *whitened, const float *phases, const float *masks,
                           const float *usable, int mics, int newest, float *snapshots,
                           float *weights, float *covariances, float *masses) {
    size_t hop_floats = (size_t)(2 * mics * WEIGHTS);
    memcpy(snapshots + (size_t)newest * KINDS * hop_floats, whitened, sizeof(float) * hop_floats);
    memcpy(snapshots + ((size_t)newest * KINDS + 1) * hop_floats, phases, sizeof(float) * hop_floats);
    for (int bin = 0; bin < KINDS * WEIGHTS; bin += LANES)
        store(weights + newest * KINDS * WEIGHTS + bin, load(masks + bin) * load(usable + bin % BANDS));
    sum_slot(snapshots, weights, mics, newest, covariances, masses);
}

/* wave^H inverse wave */
INLINE vec whitened_power(const float *wave, const float *inverse, int mics) {
    vec total = splat(TINY);
    for (int i = 0; i < mics; i++) {
        total += load(inverse + (i * mics + i) * BANDS) * power_of(load_phasor(wave, i));
        for (int j = i + 1; j < mics; j++) {
            phasor cross = add_correlation((phasor){0}, load_phasor(wave, i), load_phasor(wave, j));
            total += 2 * (cross.re * load(inverse + (i * mics + j) * BANDS) + cross.im * load(inverse + (j * mics + i) * BANDS));
        }
    }
    return total;
}

/* Multiplies both weights of each bin by the fourth power of its whitened sine to the wave. */
INLINE void turn_down(const float *whitened, const float *before, const float *wave,
                      const float *scales, int mics, float *weights) {
    for (int at = 0; at < SNAPSHOTS; at++, whitened += 2 * mics * BANDS)
        EACH_BAND(band) {
            phasor beam = {0};
            for (int mic = 0; mic < mics; mic++)
                beam = add_correlation(beam, load_phasor(whitened + band, mic), load_phasor(wave + band, mic));
            vec rest = vmax(1 - power_of(beam) * load(scales + band), splat(1e-3f));
            for (int bin = at * BANDS + band; bin < KINDS * WEIGHTS; bin += WEIGHTS)
                store(weights + bin, load(before + bin) * rest * rest);
        }
}

void KERNEL(cancel_talker)(const float *snapshots, const float *before, const float *wave,
                           const float *inverse, int mics, int newest, int hops, float *weights,
                           float *covariances, float *masses) {
    float scales[BANDS];
    EACH_BAND(band) store(scales + band, 1 / whitened_power(wave + band, inverse + band, mics));
    for (int age = 0; age < hops; age++) {
        int slot = slot_of(newest, age), first = slot * KINDS * WEIGHTS;
        turn_down(snapshots + first * 2 * mics, before + first, wave, scales, mics, weights + first);
        sum_slot(snapshots, weights, mics, slot, covariances, masses);
    }
}

void KERNEL(sum_window)(const float *covariances, const float *masses, int mics, int newest, int hops,
                        float *summed, float *totals) {
    int size = mics * mics * BANDS;
    for (int kind = 0; kind < KINDS; kind++) {
        totals[kind] = 1e-9f;
        for (int age = 0; age < hops; age++) totals[kind] += masses[slot_of(newest, age) * KINDS + kind];
    }
    memset(summed, 0, sizeof(float) * 3 * (size_t)size);
    for (int age = 0; age < hops; age++) {
        int first = slot_of(newest, age) * KINDS;
        const float *whitened = covariances + first * size, *phases = whitened + size;
        float alike = 1 / (masses[first] + ALIKE_SHARE * totals[0] / (float)hops);
        for (int at = 0; at < size; at += LANES) {
            store(summed + at, load(summed + at) + load(whitened + at));
            store(summed + size + at, load(summed + size + at) + load(whitened + at) * alike);
            store(summed + 2 * size + at, load(summed + 2 * size + at) + load(phases + at));
        }
    }
}
