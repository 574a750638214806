#include "simd.h"
#include "lasso.h"

/* How far each coefficient is from its best value, with the others held. */
INLINE vec best_moves(vec correlation, vec coefficient, float penalty) {
    const vec free = correlation + coefficient;
    return correlation - vmin(vmax(free, splat(-penalty)), splat(penalty));
}

/* Take `move` times an atom out of the residual, and find the atom that should move next. */
static int next_coordinate(const float *gram_row, float move, int atoms, float *correlations,
                           const float *coefficients, float penalty) {
    vec top = {0}, first = {0};
    for (int atom = 0; atom < atoms; atom += LANES) {
        const vec correlation = load(correlations + atom) - move * load(gram_row + atom);
        store(correlations + atom, correlation);
        const vec size = vabs(best_moves(correlation, load(coefficients + atom), penalty));
        first = blend(size > top, splat((float)atom), first);
        top = vmax(size, top);
    }
    int lane = 0;
    for (int i = 1; i < LANES; i++) lane = top[i] > top[lane] ? i : lane;
    return (int)first[lane] + lane;
}

void KERNEL(lasso)(const float *gram, int atoms, float *correlations, int64_t count, float penalty,
                   float tolerance, int most_steps, float *coefficients) {
    for (; count > 0; count--, correlations += atoms, coefficients += atoms) {
        float move = 0;
        for (int step = 0, atom = 0; step < most_steps; step++) {
            const float *row = gram + (size_t)atom * atoms;
            atom = next_coordinate(row, move, atoms, correlations, coefficients, penalty);
            const float free = correlations[atom] + coefficients[atom];
            const float best = copysignf(fmaxf(fabsf(free) - penalty, 0), free);
            move = best - coefficients[atom];
            coefficients[atom] = best;
            if (fabsf(move) < tolerance) break;
        }
    }
}
