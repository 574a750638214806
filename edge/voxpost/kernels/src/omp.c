/* Order-recursive matching pursuit: atoms are chosen in 16 bits, then fitted in float32. */
#include <stdlib.h>

#include "simd.h"
#include "omp.h"

#define NORM ((float)OMP_NORM)
#define ENERGY (NORM * NORM)

/* Added to the Gram matrix's diagonal. It outweighs float32's rounding, so the matrix stays
 * positive definite however coherent the atoms are, and no atom can raise the residual. */
static const float RIDGE = 4e-6f * ENERGY;
/* A squared correlation below this is rounding, or the ridge's bias. */
static const float NOISE = 4e-10f * ENERGY * ENERGY;

INLINE size_t pairs_in(size_t count) { return (count + 1) / 2; }

INLINE float dot(const float *a, const float *b, size_t length) {
    vec sums[4] = {0};
    size_t n = 0;
    for (; n + 4 * LANES <= length; n += 4 * LANES)
        for (int v = 0; v < 4; v++) sums[v] += load(a + n + v * LANES) * load(b + n + v * LANES);
    for (; n + LANES <= length; n += LANES) sums[0] += load(a + n) * load(b + n);
    float sum = lane_sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
    for (size_t rest = length % LANES; rest; rest--, n++) sum += a[n] * b[n];
    return sum;
}

INLINE float correlation_with(const OmpDictionary *dictionary, size_t atom, const float *frame) {
    const size_t length = dictionary->length;
    return dot(dictionary->originals + atom * length, frame, length) * dictionary->scales[atom];
}

#include "omp_choose.h"
#include "omp_fit.h"

enum {
    PANEL = 16,                  /* atoms side by side in the dictionary */
    STRIP_VECS = 2,              /* vectors of atoms whose first correlations are summed together... */
    GROUP = BLOCK_VECS / 2,      /* ...for this many frames, all in registers */
    TILE = 16,                   /* frames that share one pass over the dictionary */
    CACHE_LINE = 64,
};
enum { DONE, BAD_SAMPLE, NO_MEMORY };

static const float LOUDEST = 1e30f, QUIETEST = 1e-37f, FAINTEST_ATOM = 1e-20f;

typedef struct {
    const OmpDictionary *dictionary;
    size_t sparsity;
    int positive;
    Pursuit pursuit;
    Fit fit;
    float *correlations, *frames; /* a tile's; its frames are scaled to NORM */
    uint32_t *rounded;            /* those frames in 16 bits */
    float targets[TILE];
    double gains[TILE]; /* what undoes each frame's scaling */
} Coder;

INLINE size_t panel_offset(size_t atom, size_t width) {
    return (atom - atom % PANEL) * width + atom % PANEL;
}

INLINE void correlate_group(const uint32_t *strip, const uint32_t *frames, size_t width, float *out,
                            size_t atoms) {
    pair_sums sums[GROUP][STRIP_VECS] = {0};
#pragma GCC unroll 8
    for (size_t n = 0; n < width; n++)
#pragma GCC unroll 4
        for (int f = 0; f < GROUP; f++)
            for (int v = 0; v < STRIP_VECS; v++)
                sums[f][v] = minus_pairs(sums[f][v], load_pairs(strip + n * PANEL + v * LANES),
                                         frames[f * width + n]);
    for (int f = 0; f < GROUP; f++)
        for (int v = 0; v < STRIP_VECS; v++) store(out + f * atoms + v * LANES, -totals(sums[f][v]));
}

/* Every atom with each of the tile's first `count` frames. */
static __attribute__((noinline)) void correlate(const Coder *coder, size_t count) {
    const size_t atoms = coder->dictionary->atoms, width = pairs_in(coder->dictionary->length);
    const uint32_t *panels = (const uint32_t *)coder->dictionary->panels;
    for (size_t atom = 0; atom < atoms; atom += STRIP_VECS * LANES)
        for (size_t f = 0; f < count; f += GROUP)
            correlate_group(panels + panel_offset(atom, width), coder->rounded + f * width, width,
                            coder->correlations + f * atoms + atom, atoms);
}

/* The largest magnitude, compared as integers so that NaN beats every number. */
static float peak_of(const float *frame, size_t length) {
    int32_t most = 0, bits;
    for (size_t n = 0; n < length; n++) {
        memcpy(&bits, frame + n, sizeof bits);
        most = (bits & INT32_MAX) > most ? bits & INT32_MAX : most;
    }
    float peak;
    memcpy(&peak, &most, sizeof peak);
    return peak < QUIETEST ? QUIETEST : peak;
}

/* Copy a frame at a norm of NORM, in floats and in 16 bits. Returns the gain that undoes that, or
 * NaN for a bad sample. At a peak of 1, on the way, no square overflows or vanishes. */
static double normalise(const float *frame, size_t length, float *scaled, char *rounded) {
    const float peak = peak_of(frame, length);
    if (!(peak <= LOUDEST)) return NAN;
    for (size_t n = 0; n < length; n++) scaled[n] = frame[n] * (1 / peak);
    const float norm = sqrtf(dot(scaled, scaled, length)), scale = norm ? NORM / norm : 0;
    for (size_t n = 0; n < length; n++) {
        scaled[n] *= scale;
        const int16_t sample = (int16_t)(scaled[n] + copysignf(0.5f, scaled[n]));
        memcpy(rounded + n * sizeof sample, &sample, sizeof sample);
    }
    return (double)peak * norm / NORM;
}

/* Choose atoms for the tile's frame `f`, and return how many. */
static size_t choose(Coder *coder, size_t f, int32_t *indices) {
    const OmpDictionary *dictionary = coder->dictionary;
    Pursuit *p = &coder->pursuit;
    p->correlations = coder->correlations + f * p->atoms;
    const int used = choose_narrow(p, coder->targets[f], indices, coder->positive);
    if (used != TOO_NARROW) return used;
    for (int atom = 0; atom < dictionary->count; atom++)
        p->correlations[atom] = correlation_with(dictionary, atom, coder->frames + f * dictionary->length);
    return choose_wide(p, coder->targets[f], indices, coder->positive);
}

/* Code `count` frames, LANES at most, from the tile's frame `first` on. */
static void encode_lanes(Coder *coder, size_t first, size_t count, int32_t *indices,
                         float *coefficients) {
    const OmpDictionary *dictionary = coder->dictionary;
    Fit fit = coder->fit;
    for (size_t lane = 0, f = first; lane < count; lane++, f++) {
        int32_t *chosen = indices + f * coder->sparsity;
        const size_t used = choose(coder, f, chosen);
        pose(&fit, lane, dictionary, coder->frames + f * dictionary->length, chosen, used);
    }
    const ivec needed = factorise(&fit, load(coder->targets + first));
    substitute(&fit, needed);
    for (size_t lane = 0, f = first; lane < count; lane++, f++) {
        size_t place = f * coder->sparsity;
        for (int step = 0; step < needed[lane]; step++, place++)
            coefficients[place] =
                fit.values[step][lane] * (coder->gains[f] * dictionary->scales[indices[place]]);
        for (; place < (f + 1) * coder->sparsity; place++) coefficients[place] = indices[place] = 0;
    }
}

static int encode_tile(Coder *coder, const float *frames, size_t count, const double *targets,
                       int32_t *indices, float *coefficients) {
    const size_t length = coder->dictionary->length;
    for (size_t f = 0; f < count; f++) {
        const double gain = normalise(frames + f * length, length, coder->frames + f * length,
                                      (char *)(coder->rounded + f * pairs_in(length)));
        if (isnan(gain)) return BAD_SAMPLE;
        coder->gains[f] = gain;
        coder->targets[f] = targets[f] < ENERGY * gain * gain ? targets[f] / (gain * gain) : ENERGY;
    }
    correlate(coder, count);
    for (size_t f = 0; f < count; f += LANES)
        encode_lanes(coder, f, count - f < LANES ? count - f : LANES, indices, coefficients);
    return DONE;
}

/* The next `words` of 32 bits in `memory`, of which `*used` bytes are taken. */
static void *carve(char *memory, size_t *used, size_t words) {
    void *part = memory ? memory + *used : NULL;
    *used += (4 * words + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
    return part;
}

/* Share out `memory`, and return how many bytes that takes. With NULL it only counts. */
static size_t lay_out(Coder *coder, char *memory) {
    const size_t atoms = coder->pursuit.atoms, depth = coder->pursuit.depth;
    const size_t length = coder->dictionary->length;
    size_t used = 0;
    coder->correlations = carve(memory, &used, TILE * atoms);
    coder->pursuit.norms = carve(memory, &used, atoms);
    coder->pursuit.rows = carve(memory, &used, depth * padded(atoms));
    coder->pursuit.weights = carve(memory, &used, depth);
    coder->frames = carve(memory, &used, TILE * length);
    coder->rounded = carve(memory, &used, TILE * pairs_in(length));
    coder->fit.values = carve(memory, &used, depth * LANES);
    coder->fit.triangle = carve(memory, &used, depth * (depth + 1) / 2 * LANES);
    return used;
}

int KERNEL(omp_encode)(const OmpDictionary *dictionary, const float *frames, int64_t count,
                       int sparsity, const double *targets, int positive, int32_t *indices,
                       float *coefficients) {
    const size_t length = dictionary->length;
    Coder coder = {.dictionary = dictionary, .sparsity = sparsity, .positive = positive};
    coder.pursuit = (Pursuit){.gram = dictionary->gram,
                              .atoms = dictionary->atoms,
                              .depth = (size_t)sparsity < length ? (size_t)sparsity : length};
    char *memory = aligned_alloc(CACHE_LINE, lay_out(&coder, NULL));
    if (!memory) return NO_MEMORY;
    lay_out(&coder, memory);
    memset(coder.rounded, 0, TILE * pairs_in(length) * sizeof *coder.rounded);

    int status = DONE;
    for (size_t f = 0; f < (size_t)count && status == DONE; f += TILE)
        status = encode_tile(&coder, frames + f * length, count - f < TILE ? count - f : TILE,
                             targets + f, indices + f * sparsity, coefficients + f * sparsity);
    free(memory);
    return status;
}

int KERNEL(omp_decode)(const float *atoms, int atom_count, int length, const int32_t *indices,
                       const float *coefficients, int64_t count, int sparsity, float *frames) {
    for (; count > 0; count--, frames += length) {
        memset(frames, 0, length * sizeof *frames);
        for (int place = 0; place < sparsity; place++) {
            const int32_t atom = *indices++;
            const float coefficient = *coefficients++;
            if (atom < 0 || atom >= atom_count) return 1;
            if (coefficient == 0) continue;
            for (int n = 0; n < length; n++)
                frames[n] += coefficient * atoms[(size_t)atom * length + n];
        }
    }
    return 0;
}

int KERNEL(omp_replace)(const OmpDictionary *dictionary, int index, const float *atom) {
    const size_t atoms = dictionary->atoms, length = dictionary->length;
    float *scaled = malloc(length * (sizeof(float) + sizeof(int16_t)));
    if (!scaled) return NO_MEMORY;
    int16_t *rounded = (int16_t *)(scaled + length);
    const double gain = normalise(atom, length, scaled, (char *)rounded);
    const int is_empty = gain * NORM < FAINTEST_ATOM;
    if (!isnan(gain)) {
        memcpy(dictionary->originals + index * length, atom, length * sizeof *atom);
        dictionary->scales[index] = is_empty ? 0 : 1 / gain;
        int16_t *panel = dictionary->panels + 2 * panel_offset(index, pairs_in(length));
        for (size_t n = 0; n < length; n++) panel[n / 2 * 2 * PANEL + n % 2] = is_empty ? 0 : rounded[n];
        for (int other = 0; other < dictionary->count; other++)
            dictionary->gram[index * atoms + other] = dictionary->gram[other * atoms + index] =
                is_empty ? 0 : (int32_t)correlation_with(dictionary, other, scaled);
    }
    free(scaled);
    return isnan(gain) ? BAD_SAMPLE : DONE;
}
