/* Sums of products of 16-bit numbers, two to each 32-bit lane. They load half the bytes that
 * floats would, and every instruction set gives the same sums. */
#ifndef VOXPOST_PAIRS_H
#define VOXPOST_PAIRS_H

#include "simd.h"

typedef uint32_t pairs __attribute__((vector_size(4 * LANES)));
typedef int16_t halves __attribute__((vector_size(4 * LANES)));

INLINE pairs load_pairs(const uint32_t *from) {
    pairs v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store_pairs(uint32_t *to, pairs v) { memcpy(to, &v, sizeof v); }

/* Adding this to a float rounds it, and leaves it as an integer in the low 16 bits. */
static const float ROUNDER = 0x1.8p23f;

INLINE pairs with_low_halves(pairs v, pairs low) {
#if LANES == 8
    return (pairs)__builtin_ia32_pblendw256((halves)v, (halves)low, 0x55);
#elif LANES == 4
    return vbslq_u32(vdupq_n_u32(0xffff), low, v);
#else
    return ((v ^ low) & 0xffff) ^ v;
#endif
}

INLINE pairs with_low_bytes(pairs v, pairs low) {
#if LANES == 8
    typedef char bytes __attribute__((vector_size(32)));
    return (pairs)__builtin_ia32_pblendvb256((bytes)v, (bytes)low, (bytes)(0xff + (pairs){0}));
#elif LANES == 4
    return vbslq_u32(vdupq_n_u32(0xff), low, v);
#else
    return (v & ~0xffu) | low;
#endif
}

/* `minus_pairs` takes both of a lane's products with the pair `weights` from its sum. */
#if LANES == 8
typedef pairs pair_sums;

INLINE pair_sums sums_from(const int32_t *start) { return load_pairs((const uint32_t *)start); }

INLINE pair_sums minus_pairs(pair_sums sums, pairs v, uint32_t weights) {
    return sums - (pairs)__builtin_ia32_pmaddwd256((halves)v, (halves)(weights + (pairs){0}));
}

INLINE vec totals(pair_sums sums) { return __builtin_convertvector((ivec)sums, vec); }
#elif LANES == 4
/* NEON has no multiply that adds neighbours, so they stay apart until the end. */
typedef struct { int32x4_t low, high; } pair_sums;

INLINE pair_sums sums_from(const int32_t *start) {
    const int32x4x2_t parts = vzipq_s32(vld1q_s32(start), vdupq_n_s32(0));
    return (pair_sums){parts.val[0], parts.val[1]};
}

INLINE pair_sums minus_pairs(pair_sums sums, pairs v, uint32_t weights) {
    const int16x8_t a = (int16x8_t)v, b = (int16x8_t)vdupq_n_u32(weights);
    sums.low = vmlsl_s16(sums.low, vget_low_s16(a), vget_low_s16(b));
#ifdef __aarch64__
    sums.high = vmlsl_high_s16(sums.high, a, b);
#else
    sums.high = vmlsl_s16(sums.high, vget_high_s16(a), vget_high_s16(b));
#endif
    return sums;
}

INLINE vec totals(pair_sums sums) {
#ifdef __aarch64__
    return vcvtq_f32_s32(vpaddq_s32(sums.low, sums.high));
#else
    const int32x4x2_t parts = vuzpq_s32(sums.low, sums.high);
    return vcvtq_f32_s32((int32x4_t)((pairs)parts.val[0] + (pairs)parts.val[1]));
#endif
}
#else
typedef uint32_t pair_sums;

INLINE pair_sums sums_from(const int32_t *start) { return *start; }

INLINE pair_sums minus_pairs(pair_sums sums, pairs v, uint32_t weights) {
    return sums - (int16_t)v[0] * (int16_t)weights - (int16_t)(v[0] >> 16) * (int16_t)(weights >> 16);
}

INLINE vec totals(pair_sums sums) { return splat((int32_t)sums); }
#endif

#endif
