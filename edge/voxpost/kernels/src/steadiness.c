/* The vowel finder's features. Nothing above 3.8 kHz is used, so telephone audio works too. */
#include "fft.h"
#include "steadiness.h"

#define FRAME 1024
#define STEP 384
#define NEW_FRAMES 4
#define FRAMES 32
#define RECENT 10 /* the frames that the others are compared with */
#define BANDS 14
#define FINE 160 /* bins from 125 Hz to 2.6 kHz, where harmonics stand out */
#define FIRST_FINE 8
#define SMOOTHING 8
#define BINS 244
#define TINY 1e-12f

static const int EDGES[BANDS + 1] = {4, 13, 22, 31, 40, 50, 61, 74, 89, 107, 128, 152, 179, 210, BINS};

typedef struct { float level, harmonicity, pitch, tonality, shape[BANDS], fine[FINE]; } frame;

INLINE float inner(const float *a, const float *b) {
    vec sum = {0};
    for (int k = 0; k < FINE; k += LANES) sum += load(a + k) * load(b + k);
    return lane_sum(sum);
}

INLINE float clamp(float x, float low, float high) { return x < low ? low : x > high ? high : x; }

/* The spectrum's ripple about its local mean, at unit length, on a fourth-root scale. */
INLINE void find_ripple(const vec *power, vec *ripple) {
    vec root[FINE + 2 * SMOOTHING], local = {0}, squares = splat(TINY);
    for (int k = 0; k < FINE + 2 * SMOOTHING; k++) root[k] = vsqrt(vsqrt(power[k < 4 ? 4 : k]));
    for (int k = 0; k < 2 * SMOOTHING; k++) local += root[k];
    for (int k = 0; k < FINE; k++) {
        local += root[k + 2 * SMOOTHING];
        ripple[k] = root[k + FIRST_FINE] - local * (1.f / (2 * SMOOTHING + 1));
        squares += ripple[k] * ripple[k];
        local -= root[k];
    }
    vec scale = 1 / vsqrt(squares);
    for (int k = 0; k < FINE; k++) ripple[k] *= scale;
}

/* Harmonics are a ripple of one spacing: the peak of the ripple's own spectrum, at 55 to 800 Hz. */
INLINE void find_harmonics(const fft_plan *plan, cvec *z, vec *strength, vec *spacing) {
    vec low, high;
    transform_padded(plan, z, FINE / 2);
    *strength = splat(TINY), *spacing = splat(50);
    for (int k = 10; k < 146; k++) {
        power_pair(plan, z, k, &low, &high);
        *spacing = blend(low > *strength, splat((float)k), *spacing);
        *strength = vmax(low, *strength);
    }
}

INLINE void summarise(const vec *power, int lane, frame *out) {
    float bands[BANDS], total = TINY, peak = 0, mean = 0;
    for (int band = 0; band < BANDS; band++) {
        bands[band] = 0;
        for (int k = EDGES[band]; k < EDGES[band + 1]; k++) {
            bands[band] += power[k][lane];
            peak = power[k][lane] > peak ? power[k][lane] : peak;
        }
        total += band ? bands[band] : 0; /* the lowest band is mostly the building's rumble */
    }
    for (int band = 0; band < BANDS; band++) {
        out->shape[band] = log10f(bands[band] + 1e-4f * total);
        mean += out->shape[band] / BANDS;
    }
    for (int band = 0; band < BANDS; band++) out->shape[band] -= mean;
    out->level = log10f(total);
    out->tonality = peak / (total + bands[0]);
}

static void analyse(const float *samples, const float *window, const fft_plan *plan,
                    const fft_plan *short_plan, int count, frame *out) {
    cvec z[FRAME / 2];
    vec *packed = (vec *)z, power[BINS], unused, strength, spacing;
    for (int n = 0; n < FRAME; n++) {
        vec column = {0};
        for (int lane = 0; lane < count; lane++) column[lane] = samples[lane * STEP + n];
        packed[n] = column * window[n];
    }
    transform_padded(plan, z, FRAME / 2);
    for (int k = 0; k < BINS; k++) power_pair(plan, z, k, power + k, &unused);
    find_ripple(power, packed);
    for (int lane = 0; lane < count; lane++) {
        summarise(power, lane, out + lane);
        for (int k = 0; k < FINE; k++) out[lane].fine[k] = packed[k][lane];
    }
    find_harmonics(short_plan, z, &strength, &spacing);
    for (int lane = 0; lane < count; lane++) {
        out[lane].harmonicity = sqrtf(strength[lane] / (2 * FINE));
        out[lane].pitch = log2f(50 / spacing[lane]);
    }
}

INLINE frame mean_frame(const frame *frames) {
    frame mean = {0};
    float *sums = (float *)&mean;
    for (int n = 0; n < RECENT; n++)
        for (size_t k = 0; k < sizeof mean / sizeof *sums; k++)
            sums[k] += ((const float *)(frames + n))[k] * (1.f / RECENT);
    return mean;
}

/* Five values for two frames. Frames 30 dB below the recent ones all read alike, as silence. */
INLINE void compare(const frame *pair, const frame *recent, float *out) {
    float level = 0.5f * (pair[0].level + pair[1].level) - recent->level, distance = 0;
    float audible = clamp(level + 3, 0, 1);
    for (int band = 0; band < BANDS; band++) {
        float gap = 0.5f * (pair[0].shape[band] + pair[1].shape[band]) - recent->shape[band];
        distance += gap * gap / BANDS;
    }
    out[0] = clamp(level, -3, 2);
    out[1] = audible * (sqrtf(sqrtf(distance)) - 1) * 3;
    out[2] = audible * (pair[0].harmonicity + pair[1].harmonicity) * 2;
    out[3] = audible * (inner(pair[0].fine, recent->fine) + inner(pair[1].fine, recent->fine));
    out[4] = audible * -log10f(1.001f - inner(pair[0].fine, pair[1].fine));
}

float KERNEL(describe_steadiness)(const float *samples, const float *window, const float *twiddles,
                                  const int32_t *order, const float *short_twiddles,
                                  const int32_t *short_order, float *history, float *features) {
    const fft_plan plan = {FRAME / 2, twiddles, order};
    const fft_plan short_plan = {FRAME / 4, short_twiddles, short_order};
    frame *frames = (frame *)history;
    memmove(frames, frames + NEW_FRAMES, (FRAMES - NEW_FRAMES) * sizeof *frames);
    for (int first = 0; first < NEW_FRAMES; first += LANES)
        analyse(samples + first * STEP, window, &plan, &short_plan,
                LANES < NEW_FRAMES ? LANES : NEW_FRAMES, frames + FRAMES - NEW_FRAMES + first);

    const frame recent = mean_frame(frames + FRAMES - RECENT);
    for (int n = 0; n < FRAMES; n += 2, features += 5) compare(frames + n, &recent, features);
    memcpy(features, recent.shape, sizeof recent.shape);
    features[BANDS] = recent.pitch;
    features[BANDS + 1] = 4 * recent.tonality;
    features[BANDS + 2] = -log10f(1.001f - inner(recent.fine, recent.fine));

    float lowest = recent.level;
    for (int n = FRAMES - 8; n < FRAMES; n += 2) {
        float level = 0.5f * (frames[n].level + frames[n + 1].level);
        lowest = level < lowest ? level : lowest;
    }
    return lowest;
}
