/* Order-recursive matching pursuit: each step takes the atom that lowers the residual most.
 *
 * The residual is never formed. Each step orthogonalises one row of the Gram matrix against the
 * earlier ones, and in the same pass updates every atom's correlation with the residual, its
 * squared norm outside the chosen span, and the best ratio of the two. */
#include <stdlib.h>

#include "simd.h"
#include "omp.h"

enum {
    PANEL = 16, /* atoms whose first correlations are summed together... */
    GROUP = 4,  /* ...for this many frames, all in registers */
    TILE = 16,  /* frames that share one pass over the dictionary */
    PANEL_VECS = PANEL / LANES,
    BLOCK_VECS = 8, /* independent sums: enough to hide the latency of a multiply-add */
    BLOCK = BLOCK_VECS * LANES,
    CACHE_LINE = 64,
};
enum { DONE, BAD_SAMPLE, NO_MEMORY };

/* Added to the Gram matrix's diagonal. It outweighs float32's rounding, so the matrix stays
 * positive definite however coherent the atoms are, and no step can raise the residual. */
static const float RIDGE = 4e-6f;
/* A squared correlation below this share of the frame's energy is rounding, or the ridge's bias. */
static const float NOISE_SHARE = 4e-10f;
static const float LOUDEST = 1e30f, QUIETEST = 1e-37f, FAINTEST_ATOM = 1e-20f;

typedef struct {
    const OmpDictionary *dictionary;
    size_t atoms, depth; /* depth: the most atoms that a frame can take */
    float lowest;        /* correlations below this count as zero */
    float noise;
    float *correlations; /* of each atom with the residual */
    float *norms;        /* squared, of each atom's part outside the chosen span */
    float *rows;         /* orthogonalised Gram rows: atoms / BLOCK x depth x BLOCK */
    float *factor;       /* Cholesky factor of the chosen atoms, its diagonal inverted */
    float *projections;  /* of the frame on the orthogonalised atoms */
} Pursuit;

/* For each lane, the best gain so far and the first atom of the block that holds it. */
typedef struct {
    vec gain, block;
} Leaders;

INLINE void promote(Leaders *leaders, vec gain, size_t block) {
    leaders->block = blend(gain > leaders->gain, splat((float)(int)block), leaders->block);
    leaders->gain = vmax(gain, leaders->gain);
}

/* The best atom, or -1 if none gains more than rounding noise. */
INLINE int winner(const Pursuit *p, const Leaders *leaders) {
    int lane = 0, best = -1;
    float top = leaders->gain[0];
    for (int i = 1; i < LANES; i++) {
        lane = leaders->gain[i] > top ? i : lane;
        top = leaders->gain[i] > top ? leaders->gain[i] : top;
    }
    const int first = (int)leaders->block[lane] + lane;
    top = 0;
    for (int atom = first; atom < first + BLOCK; atom += LANES) {
        const float c = p->correlations[atom];
        const float gain = (c * (c > p->lowest ? c : p->lowest) - p->noise) / p->norms[atom];
        best = gain > top ? atom : best;
        top = gain > top ? gain : top;
    }
    return best;
}

static int first_atom(const Pursuit *p) {
    const Pursuit s = *p; /* a copy that no store can alias stays in registers */
    Leaders leaders = {0};
    for (size_t block = 0; block < s.atoms; block += BLOCK) {
        vec top = {0};
        for (int v = 0; v < BLOCK; v += LANES) {
            const vec c = load(s.correlations + block + v);
            store(s.norms + block + v, splat(1 + RIDGE));
            top = vmax(top, c * vmax(c, splat(s.lowest)));
        }
        promote(&leaders, top, block);
    }
    return winner(p, &leaders);
}

/* Take `atom`, the choice of this `step`, out of all the others, and find the next choice. */
static __attribute__((noinline)) int next_atom(const Pursuit *p, size_t atom, size_t step) {
    const Pursuit s = *p;
    const float *weights = s.factor + step * s.depth, *gram = s.dictionary->gram + atom * s.atoms;
    const float inverse = weights[step], projection = s.projections[step];
    Leaders leaders = {0};
    for (size_t block = 0; block < s.atoms; block += BLOCK) {
        float *rows = s.rows + block * s.depth;
        float *correlations = s.correlations + block, *norms = s.norms + block;
        vec row[BLOCK_VECS], top = {0};
        for (int v = 0; v < BLOCK_VECS; v++) row[v] = load(gram + block + v * LANES);
        for (size_t earlier = 0; earlier < step; earlier++, rows += BLOCK)
            for (int v = 0; v < BLOCK_VECS; v++)
                row[v] -= load(rows + v * LANES) * weights[earlier];
#pragma GCC unroll 8
        for (int v = 0; v < BLOCK_VECS; v++) {
            const vec unit = row[v] * inverse;
            const vec c = load(correlations + v * LANES) - unit * projection;
            const vec norm = load(norms + v * LANES) - unit * unit;
            store(rows + v * LANES, unit);
            store(correlations + v * LANES, c);
            store(norms + v * LANES, norm);
            top = vmax(top, (c * vmax(c, splat(s.lowest)) - s.noise) / norm);
        }
        promote(&leaders, top, block);
    }
    return winner(p, &leaders);
}

/* Extend the Cholesky factor by `atom`. Returns the energy that it takes from the residual. */
static float admit(const Pursuit *p, size_t atom, size_t step) {
    float *weights = p->factor + step * p->depth;
    const float *rows = p->rows + (atom - atom % BLOCK) * p->depth + atom % BLOCK;
    for (size_t earlier = 0; earlier < step; earlier++) weights[earlier] = rows[earlier * BLOCK];
    weights[step] = 1 / sqrtf(p->norms[atom]);
    p->projections[step] = p->correlations[atom] * weights[step];
    p->norms[atom] = INFINITY; /* never chosen again */
    return p->projections[step] * p->projections[step];
}

/* Returns how many atoms were chosen. */
static size_t pursue(Pursuit *p, float energy, double target, int32_t *indices) {
    size_t step = 0;
    p->noise = NOISE_SHARE * energy;
    int atom = energy > target ? first_atom(p) : -1;
    while (atom >= 0 && p->norms[atom] > RIDGE / 2) {
        indices[step] = atom;
        energy -= admit(p, atom, step);
        atom = step + 1 < p->depth && energy > target ? next_atom(p, atom, step) : -1;
        step++;
    }
    return step;
}

static void solve(const Pursuit *p, size_t used, float peak, const int32_t *indices, float *out) {
    while (used--) {
        const float *weights = p->factor + used * p->depth;
        const float coefficient = p->projections[used] * weights[used];
        for (size_t earlier = 0; earlier < used; earlier++)
            p->projections[earlier] -= coefficient * weights[earlier];
        out[used] = coefficient * (peak * p->dictionary->scales[indices[used]]);
    }
}

INLINE void correlate_group(const float *panel, const float *frames, size_t length, float *out,
                            size_t atoms) {
    vec sums[GROUP][PANEL_VECS] = {0};
#pragma GCC unroll 4
    for (size_t n = 0; n < length; n++)
#pragma GCC unroll 4
        for (int f = 0; f < GROUP; f++)
            for (int v = 0; v < PANEL_VECS; v++)
                sums[f][v] += load(panel + n * PANEL + v * LANES) * frames[f * length + n];
    for (int f = 0; f < GROUP; f++)
        for (int v = 0; v < PANEL_VECS; v++) store(out + f * atoms + v * LANES, sums[f][v]);
}

/* BLAS would pack the dictionary anew on every call, which costs a live block more than its sums. */
static __attribute__((noinline)) void correlate(const OmpDictionary *dictionary, const float *tile,
                                                size_t count, float *out) {
    const size_t atoms = dictionary->atoms, length = dictionary->length;
    for (size_t atom = 0; atom < atoms; atom += PANEL)
        for (size_t f = 0; f < count; f += GROUP)
            correlate_group(dictionary->panels + atom * length, tile + f * length, length,
                            out + f * atoms + atom, atoms);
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

/* Copy a frame at a peak of 1, where no square overflows or vanishes. Returns its energy. */
static float normalise(const float *frame, size_t length, float peak, float *out) {
    for (size_t n = 0; n < length; n++) out[n] = frame[n] * (1 / peak);
    vec squares = {0};
    size_t n = 0;
    for (; n + LANES <= length; n += LANES) squares += load(out + n) * load(out + n);
    for (; n < length; n++) squares[0] += out[n] * out[n];
    return lane_sum(squares);
}

static int encode_tile(Pursuit p, float *tile, const float *frames, size_t count, size_t sparsity,
                       const double *targets, int32_t *indices, float *coefficients) {
    const size_t length = p.dictionary->length;
    float peaks[TILE], energies[TILE];
    for (size_t f = 0; f < count; f++) {
        peaks[f] = peak_of(frames + f * length, length);
        if (!(peaks[f] <= LOUDEST)) return BAD_SAMPLE;
        energies[f] = normalise(frames + f * length, length, peaks[f], tile + f * length);
    }
    memset(tile + count * length, 0, -count % GROUP * length * sizeof *tile);
    memset(indices, 0, count * sparsity * sizeof *indices);
    memset(coefficients, 0, count * sparsity * sizeof *coefficients);
    correlate(p.dictionary, tile, count, p.correlations);
    for (size_t f = 0; f < count; f++, p.correlations += p.atoms) {
        const double target = targets[f] / ((double)peaks[f] * peaks[f]);
        const size_t used = pursue(&p, energies[f], target, indices + f * sparsity);
        solve(&p, used, peaks[f], indices + f * sparsity, coefficients + f * sparsity);
    }
    return DONE;
}

int KERNEL(omp_encode)(const OmpDictionary *dictionary, const float *frames, int64_t count,
                       int sparsity, const double *targets, int positive, int32_t *indices,
                       float *coefficients) {
    const size_t atoms = dictionary->atoms, length = dictionary->length;
    const size_t depth = (size_t)sparsity < length ? (size_t)sparsity : length;
    const size_t floats = (TILE + 1 + depth) * atoms + TILE * length + (depth + 1) * depth;
    float *memory = aligned_alloc(CACHE_LINE, (floats * sizeof(float) / CACHE_LINE + 1) * CACHE_LINE);
    if (!memory) return NO_MEMORY;

    Pursuit p = {.dictionary = dictionary, .atoms = atoms, .depth = depth, .correlations = memory};
    p.lowest = positive ? 0 : -INFINITY;
    p.norms = p.correlations + TILE * atoms;
    p.rows = p.norms + atoms;
    float *tile = p.rows + depth * atoms;
    p.factor = tile + TILE * length;
    p.projections = p.factor + depth * depth;

    int status = DONE;
    for (size_t f = 0; f < (size_t)count && status == DONE; f += TILE)
        status = encode_tile(p, tile, frames + f * length, count - f < TILE ? count - f : TILE,
                             sparsity, targets + f, indices + f * sparsity,
                             coefficients + f * sparsity);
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
    const float peak = peak_of(atom, length);
    if (!(peak <= LOUDEST)) return BAD_SAMPLE;
    float *unit = calloc(GROUP * (length + atoms), sizeof *unit);
    if (!unit) return NO_MEMORY;
    const float energy = normalise(atom, length, peak, unit);
    const float scale = peak > FAINTEST_ATOM ? 1 / sqrtf(energy) : 0;
    float *panel = dictionary->panels + index / PANEL * PANEL * length + index % PANEL;
    for (size_t n = 0; n < length; n++) panel[n * PANEL] = unit[n] *= scale;
    dictionary->scales[index] = scale / peak;

    float *row = unit + GROUP * length;
    correlate(dictionary, unit, 1, row);
    for (size_t other = 0; other < atoms; other++)
        dictionary->gram[index * atoms + other] = dictionary->gram[other * atoms + index] = row[other];
    free(unit);
    return DONE;
}
