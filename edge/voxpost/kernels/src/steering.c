#include "bands.h"
#include "steering.h"

enum { BLOCK = 8, FIRST_BAND = 1, STEERED_BANDS = 60, GROUPS = 3 };
enum { WHITENED, ALIKE, PHASES, INVERSE, KINDS };
enum { WHITENED_MAP = 0, ALIKE_MAP = GROUPS, GCC_MAP, RAW_MAP = GCC_MAP + GROUPS, ENVELOPE_MAP, MAPS };

static const int GROUP_ENDS[GROUPS] = {9, 26, STEERED_BANDS}; /* 1.25 and 3.4 kHz */

/* `entries` is (pairs + 1, kinds, real and imaginary) rows; the last pair holds the diagonals. */
INLINE const float *entry(const float *entries, int pair, int kind, int band) {
    return entries + (pair * KINDS + kind) * 2 * BANDS + FIRST_BAND + band;
}

/* Folds each microphone's response into the entries, so that one table serves any mismatch. */
static void correct(const float *covariances, const float *response, int mics, float *entries,
                    float turns[][2]) {
    float *diagonals = entries + mics * (mics - 1) * KINDS * BANDS;
    memset(diagonals, 0, sizeof(float) * KINDS * 2 * BANDS);
    for (int i = 0; i < mics; i++)
        for (int j = i; j < mics; j++) {
            const float *a = response + 2 * i, *b = response + 2 * j;
            float re = a[0] * b[0] + a[1] * b[1], im = a[0] * b[1] - a[1] * b[0];
            float size = sqrtf(re * re + im * im) + TINY;
            for (int kind = 0; kind < KINDS; kind++) {
                const float *matrix = covariances + kind * mics * mics * BANDS;
                float *diagonal = diagonals + kind * 2 * BANDS;
                EACH_BAND(band) {
                    phasor x = {load(matrix + (i * mics + j) * BANDS + band), load(matrix + (j * mics + i) * BANDS + band)};
                    phasor turned = add_product((phasor){0}, x, (phasor){splat(re), splat(im)});
                    if (i == j) store(diagonal + band, load(diagonal + band) + x.re * re);
                    else store_phasor(entries + band, kind, turned, splat(kind == PHASES ? 1 / size : 2));
                }
            }
            if (i == j) continue;
            entries += KINDS * 2 * BANDS;
            (*turns)[0] = re / size, (*turns)[1] = im / size;
            turns++;
        }
}

/* A direction and its opposite have the same cosines and opposite sines. */
typedef struct {
    vec even, odd;
} Halves;

INLINE Halves gather(Halves sum, const float *from, vec cosine, vec sine) {
    return (Halves){sum.even + cosine * from[0], sum.odd + sine * from[BANDS]};
}

INLINE vec side(Halves sum, int opposite) { return opposite ? sum.even - sum.odd : sum.even + sum.odd; }

/* Adds one band's a^H C a / a^H inverse a to the whitened maps. */
INLINE void steer_whitened(const float *table, const float *entries, int pairs, int band, int group,
                           vec maps[MAPS][2]) {
    Halves white = {splat(*entry(entries, pairs, WHITENED, band)), {0}};
    Halves alike = {splat(*entry(entries, pairs, ALIKE, band)), {0}};
    Halves norm = {splat(*entry(entries, pairs, INVERSE, band)), {0}};
    table += band * pairs * 2 * BLOCK;
    for (int pair = 0; pair < pairs; pair++, table += 2 * BLOCK) {
        vec cosine = load(table), sine = load(table + BLOCK);
        white = gather(white, entry(entries, pair, WHITENED, band), cosine, sine);
        alike = gather(alike, entry(entries, pair, ALIKE, band), cosine, sine);
        norm = gather(norm, entry(entries, pair, INVERSE, band), cosine, sine);
    }
    for (int opposite = 0; opposite < 2; opposite++) {
        vec scale = 1 / vmax(side(norm, opposite), splat(1e-6f));
        maps[WHITENED_MAP + group][opposite] += side(white, opposite) * scale;
        maps[ALIKE_MAP][opposite] += side(alike, opposite) * scale;
    }
}

/* Adds one pair's analytic cross-correlation to the GCC-PHAT maps. */
INLINE void steer_pair(const float *table, const float *entries, int pairs, int pair,
                       const float turn[2], vec maps[MAPS][2]) {
    phasor whole[2] = {0};
    for (int group = 0, band = 0; group < GROUPS; group++) {
        Halves real = {0}, imaginary = {0};
        for (; band < GROUP_ENDS[group]; band++) {
            const float *from = entry(entries, pair, PHASES, band), *lag = table + (band * pairs + pair) * 2 * BLOCK;
            vec cosine = load(lag), sine = load(lag + BLOCK);
            real = gather(real, from, cosine, sine);
            imaginary = (Halves){imaginary.even + cosine * from[BANDS], imaginary.odd - sine * from[0]};
        }
        for (int opposite = 0; opposite < 2; opposite++) {
            maps[GCC_MAP + group][opposite] += side(real, opposite);
            whole[opposite].re += side(real, opposite);
            whole[opposite].im += side(imaginary, opposite);
        }
    }
    for (int opposite = 0; opposite < 2; opposite++) {
        maps[RAW_MAP][opposite] += whole[opposite].re * turn[0] + whole[opposite].im * turn[1];
        maps[ENVELOPE_MAP][opposite] += vsqrt(power_of(whole[opposite]));
    }
}

void KERNEL(steer)(const float *table, int directions, const float *covariances,
                   const float *response, int mics, float *scratch, float *maps) {
    int pairs = mics * (mics - 1) / 2;
    float turns[MAX_MICS * (MAX_MICS - 1) / 2][2];
    correct(covariances, response, mics, scratch, turns);
    for (int first = 0; first < directions; first += LANES) {
        const float *lags = table + first / BLOCK * STEERED_BANDS * pairs * 2 * BLOCK + first % BLOCK;
        vec sums[MAPS][2] = {0};
        for (int group = 0, band = 0; group < GROUPS; group++)
            for (; band < GROUP_ENDS[group]; band++) steer_whitened(lags, scratch, pairs, band, group, sums);
        for (int pair = 0; pair < pairs; pair++) steer_pair(lags, scratch, pairs, pair, turns[pair], sums);
        for (int map = 0; map < MAPS; map++)
            for (int opposite = 0; opposite < 2; opposite++)
                store(maps + (map * 2 + opposite) * directions + first, sums[map][opposite]);
    }
}

/* For each of the network's maps: the run of steered maps that it sums, and whose peak scales it. */
static const struct { int first, count, scaled_by; } RECIPES[MAPS] = {
    {WHITENED_MAP, GROUPS, 0}, {GCC_MAP, GROUPS, 1}, {RAW_MAP, 1, 2}, {ALIKE_MAP, 1, 3}, {ENVELOPE_MAP, 1, 4},
    {WHITENED_MAP, 1, 0}, {WHITENED_MAP + 1, 1, 0}, {GCC_MAP, 1, 1}, {GCC_MAP + 1, 1, 1},
};
static const float LIMIT = 1.5f;

void KERNEL(scale_maps)(const float *steered, const int32_t *order, int directions, float *maps,
                        float *peaks) {
    for (int map = 0; map < MAPS; map++, maps += directions) {
        const float *parts = steered + RECIPES[map].first * directions;
        memset(maps, 0, sizeof(float) * (size_t)directions);
        for (int part = 0; part < RECIPES[map].count; part++, parts += directions)
            for (int at = 0; at < directions; at++) maps[at] += (uint32_t)order[at] < (uint32_t)directions ? parts[order[at]] : 0;
        vec sum = {0}, most = load(maps);
        for (int at = 0; at < directions; at += LANES) sum += load(maps + at), most = vmax(most, load(maps + at));
        float mean = lane_sum(sum) / (float)directions;
        peaks[map] = fmaxf(lane_max(most) - mean, 0) + 1e-12f;
        float scale = 1 / peaks[RECIPES[map].scaled_by];
        for (int at = 0; at < directions; at += LANES)
            store(maps + at, vmin(vmax((load(maps + at) - mean) * scale, splat(-LIMIT)), splat(LIMIT)));
    }
}
