/* Unit-norm atoms, padded with zero atoms to a multiple of 64. */
typedef struct {
    float *panels; /* atoms / 16 x length x 16: sixteen atoms side by side */
    float *gram;   /* atoms x atoms */
    float *scales; /* turns a unit atom's coefficient into the original atom's */
    int atoms;
    int length;
} OmpDictionary;

/* Code `count` frames by order-recursive matching pursuit, each until it has `sparsity` atoms or
 * its residual energy falls to its entry in `targets`. `indices` and `coefficients` are
 * count x sparsity. With `positive`, only atoms that correlate positively are candidates.
 * Returns 0, or 1 if a sample is NaN or beyond 1e30, or 2 if memory ran out. */
int KERNEL(omp_encode)(const OmpDictionary *dictionary, const float *frames, int64_t count,
                       int sparsity, const double *targets, int positive, int32_t *indices,
                       float *coefficients);

/* Sum each frame's atoms (rows of `atoms`). Returns 0, or 1 if an index is out of range. */
int KERNEL(omp_decode)(const float *atoms, int atom_count, int length, const int32_t *indices,
                       const float *coefficients, int64_t count, int sparsity, float *frames);

/* Make `atom` the dictionary's atom `index`. Returns as `omp_encode` does. */
int KERNEL(omp_replace)(const OmpDictionary *dictionary, int index, const float *atom);
