/* The vector type that every kernel is written on.
 *
 * build.py compiles each kernel once per instruction set, defining ISA (the suffix of its name)
 * and LANES (1, 4 or 8 floats). GCC's vector extensions do the rest. */
#ifndef VOXPOST_SIMD_H
#define VOXPOST_SIMD_H

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#if LANES == 4
#include <arm_neon.h>
#endif

#define JOIN(name, isa) name##_##isa
#define SUFFIXED(name, isa) JOIN(name, isa)
#define KERNEL(name) SUFFIXED(name, ISA)
#define INLINE static inline __attribute__((always_inline))

typedef float vec __attribute__((vector_size(4 * LANES)));
typedef int32_t ivec __attribute__((vector_size(4 * LANES))); /* also what comparisons give */

#if LANES == 4 && defined(__aarch64__)
enum { REGISTERS = 32 };
#else
enum { REGISTERS = 16 };
#endif

#if LANES == 4
/* GCC may move a memcpy's 16 bytes through the integer registers. */
INLINE vec load(const float *from) { return vld1q_f32(from); }
INLINE void store(float *to, vec v) { vst1q_f32(to, v); }
#else
/* memcpy compiles to one unaligned move, and breaks no aliasing rule. */
INLINE vec load(const float *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(float *to, vec v) { memcpy(to, &v, sizeof v); }
#endif

INLINE vec splat(float x) { return x - (vec){0}; }

INLINE vec blend(ivec mask, vec yes, vec no) { return (vec)((mask & (ivec)yes) | (~mask & (ivec)no)); }

#if LANES == 4
INLINE vec vabs(vec v) { return vabsq_f32(v); }
#else
INLINE vec vabs(vec v) { return (vec)((ivec)v & INT32_MAX); }
#endif

/* GCC finds no single instruction for these three, so each set names its own. */
#if LANES == 8
INLINE vec vmax(vec a, vec b) { return __builtin_ia32_maxps256(a, b); }
INLINE vec vmin(vec a, vec b) { return __builtin_ia32_minps256(a, b); }
INLINE vec vsqrt(vec v) { return __builtin_ia32_sqrtps256(v); }
#elif LANES == 4 && defined(__aarch64__)
INLINE vec vmax(vec a, vec b) { return vmaxq_f32(a, b); }
INLINE vec vmin(vec a, vec b) { return vminq_f32(a, b); }
INLINE vec vsqrt(vec v) { return vsqrtq_f32(v); }
#else
INLINE vec vmax(vec a, vec b) { return blend(a > b, a, b); }
INLINE vec vmin(vec a, vec b) { return blend(a < b, a, b); }
INLINE vec vsqrt(vec v) {
    for (int lane = 0; lane < LANES; lane++) v[lane] = sqrtf(v[lane]);
    return v;
}
#endif

INLINE ivec imax(ivec a, ivec b) {
#if LANES == 8
    return __builtin_ia32_pmaxsd256(a, b);
#elif LANES == 4
    return vmaxq_s32(a, b);
#else
    return a[0] > b[0] ? a : b;
#endif
}

/* a / b to five digits. NEON's division blocks its pipeline, and 32-bit NEON has none. */
INLINE vec near_ratio(vec a, vec b) {
#if LANES == 4
    const vec estimate = vrecpeq_f32(b);
    return a * estimate * (vec)vrecpsq_f32(b, estimate);
#else
    return a / b;
#endif
}

/* sums[k] += x * weights[k]. An in-order core would wait for each weight's own load, so 64-bit NEON
 * loads four at once and multiplies by a lane. */
INLINE void add_scaled(vec *sums, int count, vec x, const float *weights) {
    int k = 0;
#if LANES == 4 && defined(__aarch64__)
    for (; k + 4 <= count; k += 4) {
        const vec four = load(weights + k);
        sums[k] = vfmaq_laneq_f32(sums[k], x, four, 0);
        sums[k + 1] = vfmaq_laneq_f32(sums[k + 1], x, four, 1);
        sums[k + 2] = vfmaq_laneq_f32(sums[k + 2], x, four, 2);
        sums[k + 3] = vfmaq_laneq_f32(sums[k + 3], x, four, 3);
    }
#endif
    for (; k < count; k++) sums[k] += x * weights[k];
}

INLINE ivec lane_numbers(void) {
    ivec lanes;
    for (int lane = 0; lane < LANES; lane++) lanes[lane] = lane;
    return lanes;
}

INLINE float lane_sum(vec v) {
#if LANES == 4 && defined(__aarch64__)
    return vaddvq_f32(v);
#else
    for (int gap = 1; gap < LANES; gap *= 2) v += __builtin_shuffle(v, lane_numbers() ^ gap);
    return v[0];
#endif
}

INLINE float lane_max(vec v) {
    float most = v[0];
    for (int lane = 1; lane < LANES; lane++) most = v[lane] > most ? v[lane] : most;
    return most;
}

INLINE int32_t lane_imax(ivec v) {
#if LANES == 4 && defined(__aarch64__)
    return vmaxvq_s32(v);
#else
    for (int gap = 1; gap < LANES; gap *= 2) v = imax(v, __builtin_shuffle(v, lane_numbers() ^ gap));
    return v[0];
#endif
}

#endif
