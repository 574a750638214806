/* Least-squares coefficients for atoms that have been chosen, in float32, with one frame a lane.
 *
 * A Cholesky factorisation in the order of choice also gives the residual energy after each atom,
 * and so the exact place to stop. */

enum { ROWS_AT_ONCE = 6 };

typedef struct {
    vec *triangle; /* the chosen atoms' Gram matrix, by rows; then its factor, diagonal inverted */
    vec *values;   /* their correlations with the frame; then projections; then coefficients */
    size_t steps;  /* the most that any lane has */
} Fit;

INLINE vec *row_of(const Fit *fit, size_t step) { return fit->triangle + step * (step + 1) / 2; }

/* An unused place holds zeros, and gets a coefficient of zero. */
static void pose(Fit *fit, int lane, const OmpDictionary *dictionary, const float *frame,
                 const int32_t *indices, size_t chosen) {
    if (chosen > fit->steps) {
        vec *fresh = row_of(fit, fit->steps);
        memset(fresh, 0, (row_of(fit, chosen) - fresh) * sizeof(vec));
        memset(fit->values + fit->steps, 0, (chosen - fit->steps) * sizeof(vec));
        fit->steps = chosen;
    }
    for (size_t step = 0; step < chosen; step++) {
        const size_t atom = indices[step];
        const int32_t *gram = dictionary->gram + atom * dictionary->atoms;
        vec *row = row_of(fit, step);
        for (size_t earlier = 0; earlier <= step; earlier++) row[earlier][lane] = gram[indices[earlier]];
        fit->values[step][lane] = correlation_with(dictionary, atom, frame);
    }
}

INLINE vec minus_products(vec from, const vec *a, const vec *b, size_t count) {
    for (size_t n = 0; n < count; n++) from -= a[n] * b[n];
    return from;
}

/* The factor's column `step`, in `count` rows from `first` on. Their sums are independent. */
INLINE void fill_column(const Fit *fit, size_t step, size_t first, int count) {
    const vec *row = row_of(fit, step);
    vec *below[ROWS_AT_ONCE], rests[ROWS_AT_ONCE];
    for (int k = 0; k < count; k++) below[k] = row_of(fit, first + k), rests[k] = below[k][step];
    for (size_t n = 0; n < step; n++)
        for (int k = 0; k < count; k++) rests[k] -= below[k][n] * row[n];
    for (int k = 0; k < count; k++) below[k][step] = rests[k] * row[step];
}

/* Returns how many of its atoms each lane needs. */
static ivec factorise(const Fit *fit, vec target) {
    vec energy = splat(ENERGY);
    ivec needed = {0};
    for (size_t step = 0; step < fit->steps; step++) {
        vec *row = row_of(fit, step);
        const vec norm = minus_products(row[step] + RIDGE, row, row, step);
        const vec correlation = minus_products(fit->values[step], row, fit->values, step);
        const ivec counts = (norm > RIDGE / 2) & (energy > target);
        row[step] = blend(counts, 1 / vsqrt(vmax(norm, splat(RIDGE / 2))), splat(0));
        fit->values[step] = correlation * row[step];
        energy -= fit->values[step] * fit->values[step];
        needed = imax(needed, counts & (correlation * correlation > NOISE) & (int32_t)(step + 1));
        size_t later = step + 1;
        for (; later + ROWS_AT_ONCE <= fit->steps; later += ROWS_AT_ONCE)
            fill_column(fit, step, later, ROWS_AT_ONCE);
        for (; later < fit->steps; later++) fill_column(fit, step, later, 1);
    }
    return needed;
}

static void substitute(const Fit *fit, ivec needed) {
    for (size_t step = fit->steps; step--;) {
        const vec *row = row_of(fit, step);
        const vec coefficient = blend(needed > (int32_t)step, fit->values[step] * row[step], splat(0));
        for (size_t earlier = 0; earlier < step; earlier++)
            fit->values[earlier] -= coefficient * row[earlier];
        fit->values[step] = coefficient;
    }
}
