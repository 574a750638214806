#include "bands.h"
#include "mixture.h"

enum { TILE = 8, RUN = 8, TOGETHER = 8, MAX_CLASSES = 7, MAX_ENTRIES = MAX_MICS * MAX_MICS };

/* Added to each covariance's diagonal, which keeps single precision enough to invert it. */
static const float LOADING = 2e-4f;
/* Overlapping frames and echoes make the model too sure, so its likelihood is raised to this. */
static const float TRUST = 0.5f;
static const float LEAST_GUIDE = 0.15f;

/* Within 0.3%, for x up to 0. */
INLINE vec rough_exp2(vec x) {
    x = vmax(x, splat(-30)) + 127;
    ivec whole = __builtin_convertvector(x, ivec);
    vec rest = x - __builtin_convertvector(whole, vec);
    return (vec)(whole << 23) * (1 + rest * (0.66f + 0.34f * rest));
}

INLINE phasor tile_phasor(const float *tile, int mic) {
    return (phasor){load(tile + 2 * mic * TILE), load(tile + (2 * mic + 1) * TILE)};
}

INLINE phasor entry_of(const vec *matrix, int mics, int i, int j) {
    if (i == j) return (phasor){matrix[i * mics + i], {0}};
    if (i < j) return (phasor){matrix[i * mics + j], matrix[j * mics + i]};
    return (phasor){matrix[j * mics + i], -matrix[i * mics + j]};
}

/* Sweeps each pivot in turn, which leaves minus the inverse. Returns log2 of the determinant. */
INLINE vec negated_inverse(vec *matrix, int mics) {
    vec log_determinant = {0};
    for (int pivot = 0; pivot < mics; pivot++) {
        phasor column[MAX_MICS];
        vec size = vmax(matrix[pivot * mics + pivot], splat(1e-7f)), scale = 1 / size;
        log_determinant += rough_log2(size);
        for (int i = 0; i < mics; i++) column[i] = entry_of(matrix, mics, i, pivot);
        for (int i = 0; i < mics; i++) {
            phasor own = {column[i].re * scale, column[i].im * scale};
            for (int j = i; j < mics; j++) {
                phasor change = add_correlation((phasor){0}, own, column[j]);
                matrix[i * mics + j] -= change.re;
                if (j > i) matrix[j * mics + i] -= change.im;
            }
        }
        for (int i = 0; i < mics; i++) {
            matrix[i < pivot ? i * mics + pivot : pivot * mics + i] = column[i].re * scale;
            matrix[i < pivot ? pivot * mics + i : i * mics + pivot] = column[i].im * (i < pivot ? scale : -scale);
        }
        matrix[pivot * mics + pivot] = -scale;
    }
    return log_determinant;
}

/* The work on one vector of bins. Frames go in runs, so that each run's sums stay in registers. */
typedef struct {
    vec inverses[MAX_CLASSES][MAX_ENTRIES], sums[MAX_CLASSES][MAX_ENTRIES], log_determinants[MAX_CLASSES];
    vec products[MAX_ENTRIES][RUN], distances[MAX_CLASSES][RUN], weights[MAX_CLASSES][RUN];
} Bins;

/* Scales the inverse so that x^H inverse x is its dot product with the packed x x^H. */
INLINE vec prepare(const float *covariance, int mics, vec *inverse) {
    for (int at = 0; at < mics * mics; at++) inverse[at] = load(covariance + at * TILE);
    vec log_determinant = negated_inverse(inverse, mics);
    for (int at = 0; at < mics * mics; at++) inverse[at] *= -2;
    for (int i = 0; i < mics; i++) inverse[i * mics + i] *= 0.5f;
    return log_determinant;
}

INLINE void outer_product(const float *tile, int mics, int at, vec products[][RUN]) {
    for (int i = 0; i < mics; i++) {
        phasor x = tile_phasor(tile, i);
        products[i * mics + i][at] = power_of(x);
        for (int j = i + 1; j < mics; j++) {
            phasor cross = add_correlation((phasor){0}, x, tile_phasor(tile, j));
            products[i * mics + j][at] = cross.re;
            products[j * mics + i][at] = cross.im;
        }
    }
}

INLINE void measure(Bins *bins, int class, int entries) {
    vec sums[RUN] = {0};
    for (int entry = 0; entry < entries; entry++)
        for (int at = 0; at < RUN; at++) sums[at] += bins->inverses[class][entry] * bins->products[entry][at];
    for (int at = 0; at < RUN; at++) bins->distances[class][at] = vmax(sums[at], splat(TINY));
}

/* One frame's masks, and the weights with which each class learns from it. */
INLINE void assign(Bins *bins, int at, int mics, int classes, int tiles, const float *shares,
                   const float *guide, const float *learning, float *masks) {
    vec odds[MAX_CLASSES], most = splat(-1e9f), total = {0};
    for (int class = 0; class < classes; class++) {
        odds[class] = -TRUST * ((float)mics * rough_log2(bins->distances[class][at]) + bins->log_determinants[class]);
        most = vmax(most, odds[class]);
    }
    for (int class = 0; class < classes; class++, guide += tiles * TILE + 2) {
        vec around = vsqrt(LEAST_GUIDE + load(guide) + load(guide + 1) + load(guide + 2));
        total += odds[class] = rough_exp2(odds[class] - most) * around * shares[class * tiles];
    }
    vec scale = 1 / total;
    for (int class = 0; class < classes; class++) {
        store(masks + class * tiles * TILE, odds[class] * scale);
        bins->weights[class][at] = odds[class] * scale * ((float)mics * learning[class]) / bins->distances[class][at];
    }
}

INLINE void add_frames(vec *sums, int count, const vec (*products)[RUN], const vec *weights, int frames) {
    vec own[TOGETHER];
    for (int k = 0; k < count; k++) own[k] = sums[k];
    for (int at = 0; at < frames; at++)
        for (int k = 0; k < count; k++) own[k] += weights[at] * products[k][at];
    for (int k = 0; k < count; k++) sums[k] = own[k];
}

/* Adds the run's first `frames` to `sums`. An in-order core would wait out each multiply-add of a
 * single sum, so several entries go together. */
INLINE void accumulate(const Bins *bins, int class, int entries, int frames, vec *sums) {
    int entry = 0;
    for (; entry + TOGETHER <= entries; entry += TOGETHER)
        add_frames(sums + entry, TOGETHER, bins->products + entry, bins->weights[class], frames);
    for (; entry < entries; entry++) add_frames(sums + entry, 1, bins->products + entry, bins->weights[class], frames);
}

INLINE void settle(const Bins *bins, int class, int entries, float keep, int retiring, float *settled) {
    vec sums[MAX_ENTRIES];
    for (int entry = 0; entry < entries; entry++) sums[entry] = load(settled + entry * TILE) * keep;
    accumulate(bins, class, entries, retiring, sums);
    for (int entry = 0; entry < entries; entry++) store(settled + entry * TILE, sums[entry]);
}

INLINE void normalise(vec *sum, int mics, float *covariance) {
    vec trace = splat(TINY);
    for (int i = 0; i < mics; i++) trace += sum[i * mics + i];
    for (int i = 0; i < mics; i++) sum[i * mics + i] += trace * (LOADING / (float)mics);
    vec scale = (float)mics / trace;
    for (int entry = 0; entry < mics * mics; entry++) store(covariance + entry * TILE, sum[entry] * scale);
}

void KERNEL(fit_mixture)(const float *spectra, int frames, int tiles, int mics, int classes,
                         const float *shares, const float *guide, const float *learning,
                         const float *priors, const float *keep, int retiring, float *settled,
                         float *covariances, float *masks) {
    Bins bins;
    int entries = mics * mics, width = tiles * TILE;
    memset(bins.products, 0, sizeof *bins.products * (size_t)entries);
    for (int bin = 0; bin < width; bin += LANES) {
        int tile = bin / TILE, lane = bin % TILE;
        for (int class = 0; class < classes; class++) {
            int first = (class * tiles + tile) * entries;
            bins.log_determinants[class] = prepare(covariances + first * TILE + lane, mics, bins.inverses[class]);
            for (int entry = 0; entry < entries; entry++)
                bins.sums[class][entry] = load(settled + (first + entry) * TILE + lane) + priors[first + entry];
        }
        for (int start = 0; start < frames; start += RUN) {
            int count = frames - start < RUN ? frames - start : RUN;
            for (int at = 0; at < count; at++)
                outer_product(spectra + ((start + at) * tiles + tile) * 2 * mics * TILE + lane, mics, at, bins.products);
            for (int class = 0; class < classes; class++) {
                measure(&bins, class, entries);
                for (int at = count; at < RUN; at++) bins.weights[class][at] = splat(0);
            }
            for (int at = 0, row = start * classes; at < count; at++, row += classes)
                assign(&bins, at, mics, classes, tiles, shares + row * tiles + tile,
                       guide + row * (width + 2) + bin, learning + row, masks + row * width + bin);
            for (int class = 0; class < classes; class++) {
                accumulate(&bins, class, entries, RUN, bins.sums[class]);
                if (start < retiring)
                    settle(&bins, class, entries, start ? 1 : keep[class], retiring - start < RUN ? retiring - start : RUN,
                           settled + (class * tiles + tile) * entries * TILE + lane);
            }
        }
        for (int class = 0; class < classes; class++)
            normalise(bins.sums[class], mics, covariances + (class * tiles + tile) * entries * TILE + lane);
    }
}

/* Turns x into matrix^-1 x, by Gaussian elimination. It spoils the matrix. */
INLINE void solve(vec *matrix, int mics, phasor *x) {
    vec scales[MAX_MICS];
    for (int pivot = 0; pivot < mics; pivot++) {
        scales[pivot] = 1 / vmax(matrix[pivot * mics + pivot], splat(1e-7f));
        for (int i = pivot + 1; i < mics; i++) {
            phasor factor = {-matrix[pivot * mics + i] * scales[pivot], matrix[i * mics + pivot] * scales[pivot]};
            x[i] = add_product(x[i], factor, x[pivot]);
            for (int j = i; j < mics; j++) {
                phasor change = add_product((phasor){0}, factor, (phasor){matrix[pivot * mics + j], matrix[j * mics + pivot]});
                matrix[i * mics + j] += change.re;
                if (j > i) matrix[j * mics + i] += change.im;
            }
        }
    }
    for (int i = mics - 1; i >= 0; i--) {
        for (int j = i + 1; j < mics; j++)
            x[i] = add_product(x[i], (phasor){-matrix[i * mics + j], -matrix[j * mics + i]}, x[j]);
        x[i] = (phasor){x[i].re * scales[i], x[i].im * scales[i]};
    }
}

/* The first row of a covariance, times x. */
INLINE phasor at_first_microphone(const float *covariance, int mics, const phasor *x) {
    phasor sum = {load(covariance) * x[0].re, load(covariance) * x[0].im};
    for (int j = 1; j < mics; j++)
        sum = add_product(sum, (phasor){load(covariance + j * TILE), load(covariance + j * mics * TILE)}, x[j]);
    return sum;
}

void KERNEL(wiener_filter)(const float *spectra, int frames, int tiles, int mics, int classes,
                           const float *covariances, const float *variances, float *out) {
    int entries = mics * mics, width = tiles * TILE, class_floats = tiles * entries * TILE;
    for (int bin = 0; bin < width; bin += LANES)
        for (int frame = 0; frame < frames; frame++) {
            const float *first = covariances + bin / TILE * entries * TILE + bin % TILE;
            const float *tile = spectra + (frame * tiles + bin / TILE) * 2 * mics * TILE + bin % TILE;
            vec mixed[MAX_ENTRIES], levels[MAX_CLASSES];
            phasor x[MAX_MICS];
            for (int class = 0; class < classes; class++) {
                levels[class] = load(variances + (frame * classes + class) * width + bin);
                for (int entry = 0; entry < entries; entry++)
                    mixed[entry] = (class ? mixed[entry] : splat(0)) + levels[class] * load(first + class * class_floats + entry * TILE);
            }
            for (int mic = 0; mic < mics; mic++) x[mic] = tile_phasor(tile, mic);
            solve(mixed, mics, x);
            for (int class = 0; class < classes - 1; class++) {
                phasor y = at_first_microphone(first + class * class_floats, mics, x);
                float *to = out + 2 * ((class * frames + frame) * (width + 1) + bin);
                vec re = y.re * levels[class], im = y.im * levels[class];
                for (int lane = 0; lane < LANES; lane++) to[2 * lane] = re[lane], to[2 * lane + 1] = im[lane];
            }
        }
}

void KERNEL(tile_spectra)(const float *restrict bins, int frames, int tiles, int mics, float *restrict spectra) {
    for (int frame = 0; frame < frames; frame++)
        for (int tile = 0; tile < tiles; tile++)
            for (int mic = 0; mic < mics; mic++, spectra += 2 * TILE) {
                const float *from = bins + 2 * ((mic * frames + frame) * (tiles * TILE + 1) + tile * TILE);
                for (int at = 0; at < TILE; at++) spectra[at] = from[2 * at], spectra[TILE + at] = from[2 * at + 1];
            }
}
