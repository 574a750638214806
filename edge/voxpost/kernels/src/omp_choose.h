/* Chooses a frame's atoms: each step takes the one that lowers the residual most.
 *
 * The residual is never formed. Each step orthogonalises one row of the Gram matrix against the
 * earlier ones, and in the same pass updates every atom's correlation with the residual, its
 * squared norm outside the chosen span, and the best ratio of the two.
 *
 * That pass is bound by loads, so a "narrow" pursuit keeps its rows in 16 bits. Their rounding
 * only swaps atoms that nearly tie, until the code is long or the residual faint. Such a frame is
 * pursued again with rows of floats. */
#include "pairs.h"

enum {
#ifdef __arm__
    BLOCK_VECS = 4, /* it has half the registers */
#else
    BLOCK_VECS = 8, /* independent sums: enough to hide the latency of a multiply-add */
#endif
    BLOCK = BLOCK_VECS * LANES,
    NARROW_STEPS = 64, /* the longest code that 16 bits choose well */
    TRIAL_STEPS = 24,  /* a code will probably be longer, if after these steps... */
    TRIAL_EXCESS = 8,  /* ...its residual is still so many times its target */
    TOO_NARROW = -1,
};

/* The counterparts of RIDGE and NOISE for 16 bits, and the faintest residual that they resolve. */
static const float NARROW_RIDGE = 4e-5f * ENERGY, NARROW_NOISE = 1e-9f * ENERGY * ENERGY;
static const float NARROW_RESIDUAL = 5e-4f * ENERGY;

/* Always passed as a constant, so that each case has a loop of its own with no test in it. */
typedef struct {
    int is_narrow;
    int positive; /* negative correlations count as zero */
} Mode;

typedef struct {
    const int32_t *gram;
    size_t atoms, depth; /* depth: the most atoms that a frame can take */
    float *correlations; /* of each atom with the residual */
    float *norms;        /* squared, of each atom's part outside the chosen span */
    uint32_t *rows;      /* orthogonalised Gram rows: a word is a float, or two steps' 16 bits */
    uint32_t *weights;   /* the latest atom's column of those */
} Pursuit;

/* Rows a power of two apart would all fall into the same few sets of the cache. */
INLINE size_t padded(size_t atoms) { return atoms + 64; }

/* A few whole rows stream well. Of a long code's many, each block's parts lie together. */
INLINE size_t row_stride(const Pursuit *p, Mode mode) { return mode.is_narrow ? padded(p->atoms) : BLOCK; }

INLINE uint32_t *first_row(const Pursuit *p, size_t atom, Mode mode) {
    return p->rows + (mode.is_narrow ? atom : (atom - atom % BLOCK) * p->depth + atom % BLOCK);
}

INLINE float ridge_of(Mode mode) { return mode.is_narrow ? NARROW_RIDGE : RIDGE; }

INLINE vec explained(vec correlation, Mode mode) {
    const vec counted = mode.positive ? vmax(correlation, splat(0)) : correlation;
    return correlation * counted - (mode.is_narrow ? NARROW_NOISE : NOISE);
}

/* For each lane, the best rank so far and the first atom of the block that holds it. A rank is a
 * gain read as an integer, whose last byte gives way to the atom's place in its block. */
typedef struct {
    ivec rank, block;
} Leaders;

INLINE void promote(Leaders *leaders, ivec rank, size_t block) {
    leaders->block = imax(leaders->block, (rank > leaders->rank) & (int32_t)block);
    leaders->rank = imax(rank, leaders->rank);
}

INLINE ivec ranked(vec gain, int v) {
    return (ivec)with_low_bytes((pairs)gain, (pairs)(255 - v * LANES - lane_numbers()));
}

/* The best atom, or -1 if none gains more than rounding noise. */
INLINE int winner(const Leaders *leaders) {
    const int32_t top = lane_imax(leaders->rank), place = 255 - (top & 255);
    return top <= 255 ? -1 : leaders->block[place % LANES] + place;
}

INLINE int first_atom(const Pursuit *p, Mode mode) {
    const Pursuit s = *p; /* a copy that no store can alias stays in registers */
    Leaders leaders = {0};
    for (size_t block = 0; block < s.atoms; block += BLOCK) {
        ivec top = {0};
        for (int v = 0; v < BLOCK_VECS; v++) {
            const size_t first = block + v * LANES;
            store(s.norms + first, splat(ENERGY + ridge_of(mode)));
            top = imax(top, ranked(explained(load(s.correlations + first), mode), v));
        }
        promote(&leaders, top, block);
    }
    return winner(&leaders);
}

/* A block of a Gram row, less the weighted sum of the first `count` rows of words. */
INLINE void narrow_rests(const Pursuit *p, const int32_t *gram, const uint32_t *rows, size_t count,
                         vec rests[BLOCK_VECS]) {
    pair_sums sums[BLOCK_VECS];
    for (int v = 0; v < BLOCK_VECS; v++) sums[v] = sums_from(gram + v * LANES);
    for (size_t row = 0; row < count; row++, rows += padded(p->atoms))
        for (int v = 0; v < BLOCK_VECS; v++)
            sums[v] = minus_pairs(sums[v], load_pairs(rows + v * LANES), p->weights[row]);
    for (int v = 0; v < BLOCK_VECS; v++) rests[v] = totals(sums[v]);
}

INLINE void wide_rests(const Pursuit *p, const int32_t *gram, const uint32_t *rows, size_t count,
                       vec rests[BLOCK_VECS]) {
    for (int v = 0; v < BLOCK_VECS; v++) rests[v] = totals(sums_from(gram + v * LANES));
    for (size_t row = 0; row < count; row++, rows += BLOCK)
        for (int v = 0; v < BLOCK_VECS; v++)
            rests[v] -= (vec)load_pairs(rows + v * LANES) * (vec)(p->weights[row] + (pairs){0});
}

/* An even step clears the half of each word that the next one fills. */
INLINE void keep_row(uint32_t *to, vec row, int is_odd, Mode mode) {
    const pairs rounded = (pairs)(row + ROUNDER);
    if (!mode.is_narrow) store_pairs(to, (pairs)row);
    else store_pairs(to, is_odd ? with_low_halves(load_pairs(to), rounded) : rounded << 16);
}

/* Take `atom`, the choice of this `step`, out of all the others, and find the next choice. */
INLINE int next_atom(const Pursuit *p, size_t atom, size_t step, int is_odd, Mode mode) {
    const Pursuit s = *p;
    const size_t stride = row_stride(p, mode), filled = mode.is_narrow ? pairs_in(step) : step;
    const int32_t *gram = s.gram + atom * s.atoms;
    const size_t latest = (mode.is_narrow ? step / 2 : step) * stride;
    const float inverse = 1 / sqrtf(s.norms[atom]), projection = s.correlations[atom] * inverse;
    for (size_t row = 0; row < filled; row++) s.weights[row] = first_row(p, atom, mode)[row * stride];
    s.norms[atom] = INFINITY; /* never chosen again */
    Leaders leaders = {0};
    for (size_t block = 0; block < s.atoms; block += BLOCK) {
        uint32_t *rows = first_row(&s, block, mode);
        vec rests[BLOCK_VECS];
        if (mode.is_narrow) narrow_rests(&s, gram + block, rows, filled, rests);
        else wide_rests(&s, gram + block, rows, filled, rests);
        ivec top = {0};
#pragma GCC unroll 8
        for (int v = 0; v < BLOCK_VECS; v++) {
            const size_t first = block + v * LANES;
            const vec row = rests[v] * inverse;
            const vec correlation = load(s.correlations + first) - row * projection;
            const vec norm = load(s.norms + first) - row * row;
            keep_row(rows + latest + v * LANES, row, is_odd, mode);
            store(s.correlations + first, correlation);
            store(s.norms + first, norm);
            top = imax(top, ranked(near_ratio(explained(correlation, mode), norm), v));
        }
        promote(&leaders, top, block);
    }
    return winner(&leaders);
}

/* Returns how many atoms were chosen, which may be more than `target` needs, or TOO_NARROW. */
INLINE int pursue(const Pursuit *p, float target, int32_t *indices, Mode mode) {
    float energy = ENERGY + ridge_of(mode);
    size_t used = 0;
    for (int atom = target < ENERGY ? first_atom(p, mode) : -1; atom >= 0;) {
        if (!(p->norms[atom] > ridge_of(mode) / 2)) return mode.is_narrow ? TOO_NARROW : (int)used;
        const size_t step = used++;
        indices[step] = atom;
        energy -= p->correlations[atom] * p->correlations[atom] / p->norms[atom];
        if (used == p->depth || energy <= target) break;
        const int looks_long = used == TRIAL_STEPS && energy > TRIAL_EXCESS * target;
        const int is_long = p->depth > NARROW_STEPS && (looks_long || used == NARROW_STEPS);
        if (mode.is_narrow && (is_long || energy < NARROW_RESIDUAL)) return TOO_NARROW;
        if (mode.is_narrow && step % 2) atom = next_atom(p, atom, step, 1, mode);
        else atom = next_atom(p, atom, step, 0, mode);
    }
    return used;
}

static __attribute__((noinline)) int choose_narrow(const Pursuit *p, float target, int32_t *indices,
                                                   int positive) {
    if (positive) return pursue(p, target, indices, (Mode){.is_narrow = 1, .positive = 1});
    return pursue(p, target, indices, (Mode){.is_narrow = 1});
}

static __attribute__((noinline)) int choose_wide(const Pursuit *p, float target, int32_t *indices,
                                                 int positive) {
    if (positive) return pursue(p, target, indices, (Mode){.positive = 1});
    return pursue(p, target, indices, (Mode){0});
}
