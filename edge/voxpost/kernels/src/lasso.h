/* Minimise |x - aD|^2 / 2 + penalty |a|_1 for `count` frames, by greedy coordinate descent.
 * `gram` is atoms x atoms, of unit atoms; `atoms` is a multiple of 8. `correlations` is
 * count x atoms, and is used up. `coefficients` starts at zero. A frame is done when no
 * coefficient would move by `tolerance`, or after `most_steps`. */
void KERNEL(lasso)(const float *gram, int atoms, float *correlations, int64_t count, float penalty,
                   float tolerance, int most_steps, float *coefficients);
