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
#include <arm_neon.h>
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

INLINE float lane_sum(vec v) {
    float sum = v[0];
    for (int lane = 1; lane < LANES; lane++) sum += v[lane];
    return sum;
}

INLINE float lane_max(vec v) {
    float most = v[0];
    for (int lane = 1; lane < LANES; lane++) most = v[lane] > most ? v[lane] : most;
    return most;
}

#endif
