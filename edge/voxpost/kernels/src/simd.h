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

/* memcpy compiles to one unaligned move, and breaks no aliasing rule. */
INLINE vec load(const float *from) {
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(float *to, vec v) { memcpy(to, &v, sizeof v); }

INLINE vec splat(float x) { return x - (vec){0}; }

INLINE vec blend(ivec mask, vec yes, vec no) { return (vec)((mask & (ivec)yes) | (~mask & (ivec)no)); }

INLINE vec vabs(vec v) { return (vec)((ivec)v & INT32_MAX); }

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
