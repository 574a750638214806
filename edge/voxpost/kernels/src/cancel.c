#include "bands.h"
#include "cancel.h"
#include "spectra.h"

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
INLINE void turn_down(const float *whitened, const float *wave, const float *scales, int mics,
                      float *weights, float *masses) {
    vec sums[2] = {0};
    for (int at = 0; at < SNAPSHOTS; at++, whitened += 2 * mics * BANDS)
        EACH_BAND(band) {
            phasor beam = {0};
            for (int mic = 0; mic < mics; mic++)
                beam = add_correlation(beam, load_phasor(whitened + band, mic), load_phasor(wave + band, mic));
            vec rest = vmax(1 - power_of(beam) * load(scales + band), splat(1e-3f));
            for (int kind = 0; kind < 2; kind++) {
                float *weight = weights + (kind * SNAPSHOTS + at) * BANDS + band;
                store(weight, load(weight) * rest * rest);
                sums[kind] += load(weight);
            }
        }
    for (int kind = 0; kind < 2; kind++) masses[kind] = lane_sum(sums[kind]);
}

void KERNEL(cancel_talker)(const float *whitened, const float *phases, const float *chosen, int hops,
                           const float *wave, const float *inverse, int mics, float *weights,
                           float *covariances, float *masses) {
    float scales[BANDS];
    int hop_floats = SNAPSHOTS * 2 * mics * BANDS, matrix_floats = mics * mics * BANDS;
    EACH_BAND(band) store(scales + band, 1 / whitened_power(wave + band, inverse + band, mics));
    for (int hop = 0; hop < hops; hop++, weights += 2 * SNAPSHOTS * BANDS) {
        if (chosen[hop] == 0) continue;
        turn_down(whitened + hop * hop_floats, wave, scales, mics, weights, masses + 2 * hop);
        KERNEL(band_covariance)(whitened + hop * hop_floats, weights, mics, covariances + hop * matrix_floats);
        KERNEL(band_covariance)(phases + hop * hop_floats, weights + SNAPSHOTS * BANDS, mics,
                                covariances + (hops + hop) * matrix_floats);
    }
}
