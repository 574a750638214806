/* Atoms and frames are scaled to this norm, so that any sample or projection fits 16 bits. */
enum { OMP_NORM = 32000 };

/* `count` atoms, padded with zero atoms to `atoms`, a multiple of 64. */
typedef struct {
    float *originals; /* count x length: the atoms as they were given */
    float *scales;    /* what each original was multiplied by */
    int32_t *gram;    /* atoms x atoms */
    int16_t *panels;  /* atoms / 16 x pairs of samples x 16 x 2: sixteen atoms side by side */
    int count, atoms, length;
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
