/* Adaptive binary arithmetic coding of quantised sparse codes.
 *
 * Each value's odds follow from its neighbours, below it in its block and beside it in the block
 * before. One body serves both directions, and the model uses integers alone, so that every
 * processor decodes alike. A change to the model is a new version of the archive format. */
#include <stdlib.h>

#include "simd.h"
#include "entropy.h"

enum {
    LEVELS = 5,
    CERTAIN = 1 << 16,
    UNIT = 64,      /* an expected magnitude of 1 */
    CONTEXTS = 64,  /* of expected magnitudes, two to an octave */
    UNARY_MODELS = 4, /* so many bits of the unary code each have their own model */
    ESCAPE = 24,    /* a longer unary code gives way to plain bits */
    VALUE_BITS = 20,
    MARGIN = 2,     /* of neighbours, on each side */
};
static const float ROUNDING = 0.42f;  /* below a half, as smaller values are cheaper */
static const float BIT_PRICE = 0.17f; /* in squared steps */

typedef struct {
    int32_t of_one, seen;
} BitModel;

typedef struct {
    uint32_t low, high, code;
    uint8_t *bytes;
    int size, used, writing;
    BitModel stop[CONTEXTS][UNARY_MODELS], longer[LEVELS][LEVELS];
} Coder;

INLINE void shift_byte(Coder *c) {
    if (c->writing && c->used < c->size) c->bytes[c->used] = (uint8_t)(c->high >> 24);
    if (!c->writing) c->code = c->code << 8 | (c->used < c->size ? c->bytes[c->used] : 0);
    c->used++;
    c->low <<= 8;
    c->high = c->high << 8 | 255;
}

/* Writes `bit`, or reads one. Either way, returns it. */
INLINE int code_bit(Coder *c, int32_t of_one, int bit) {
    const uint32_t middle = c->low + (uint32_t)((uint64_t)(c->high - c->low) * of_one >> 16);
    if (!c->writing) bit = c->code <= middle;
    c->high = bit ? middle : c->high;
    c->low = bit ? c->low : middle + 1;
    while (!((c->low ^ c->high) >> 24)) shift_byte(c);
    return bit;
}

INLINE int code_adaptive(Coder *c, BitModel *odds, int bit) {
    bit = code_bit(c, odds->of_one, bit);
    const int slowness = 31 - __builtin_clz(odds->seen += odds->seen < 512);
    if (bit) odds->of_one += (CERTAIN - 1 - odds->of_one + (1 << slowness) / 2) >> slowness;
    else odds->of_one -= odds->of_one >> slowness;
    return bit;
}

static int32_t code_plain(Coder *c, int bits, int32_t value) {
    int32_t coded = 0;
    while (bits--) coded = coded << 1 | code_bit(c, CERTAIN / 2, value >> bits & 1);
    return coded;
}

INLINE int context_of(int32_t expected) {
    const int octave = 31 - __builtin_clz(expected + 2);
    return 2 * octave + ((expected + 2) >> (octave - 1) & 1);
}

/* The low bits of a value, which are too even to be worth modelling. */
INLINE int plain_bits(int context) { return context < 16 ? 0 : context / 2 - 7; }

/* Start from the odds of a geometric distribution about each context's magnitude. */
static void start_odds(Coder *c) {
    for (int context = 0; context < CONTEXTS; context++) {
        const int64_t expected = ((int64_t)(2 + context % 2) << context / 2) / 2 - 1;
        const int64_t unit = (int64_t)UNIT << plain_bits(context);
        const int32_t of_one = (int32_t)(unit * (CERTAIN - 1) / (unit + expected));
        for (int place = 0; place < UNARY_MODELS; place++) c->stop[context][place] = (BitModel){of_one, 24};
    }
    for (int i = 0; i < LEVELS * LEVELS; i++)
        c->longer[i / LEVELS][i % LEVELS] = (BitModel){CERTAIN * 3 / 4, 4};
}

INLINE int32_t code_value(Coder *c, int context, int32_t value) {
    const int bits = plain_bits(context);
    int32_t size = abs(value), place = 0;
    while (place < ESCAPE &&
           !code_adaptive(c, &c->stop[context][place < UNARY_MODELS ? place : UNARY_MODELS - 1],
                          place == size >> bits))
        place++;
    if (place == ESCAPE) size = code_plain(c, VALUE_BITS, size);
    else size = (place << bits | code_plain(c, bits, size)) & ((1 << VALUE_BITS) - 1);
    return size && code_bit(c, CERTAIN / 2, value < 0) ? -size : size;
}

/* A coefficient is kept only if it takes away more error than its bits are worth. */
INLINE int32_t quantise(const Coder *c, int context, float coefficient) {
    const float size = fminf(fabsf(coefficient), (1 << VALUE_BITS) - 1);
    const int32_t rounded = (int32_t)(size + ROUNDING);
    if (rounded == 1) {
        const float of_zero = (float)c->stop[context][0].of_one;
        if (2 * size - 1 < BIT_PRICE * (1 + log2f(of_zero / (CERTAIN - of_zero)))) return 0;
    }
    return coefficient < 0 ? -rounded : rounded;
}

/* `before` has the magnitudes of the last block, on this block's frequencies. */
static void code_block(Coder *c, const float *coefficients, const int32_t *before, int length,
                       int32_t *values) {
    int32_t last = before[0], second_last = before[0], trend = 32 * before[0]; /* a slow mean */
    for (int k = 0; k < length; k++) {
        const int32_t expected = 13 * last + 8 * second_last + trend / 2 + 11 * before[k] +
                                 6 * (before[k - 1] + before[k + 1]) +
                                 2 * (before[k - 2] + before[k + 2]);
        const int context = context_of(expected);
        values[k] = code_value(c, context, c->writing ? quantise(c, context, coefficients[k]) : 0);
        second_last = last;
        last = abs(values[k]);
        trend += 4 * last - (trend + 7) / 8;
    }
}

static void resample_magnitudes(const int32_t *values, int from, int to, int32_t *out) {
    const int up = to > from ? __builtin_ctz(to / from) : 0, merged = to < from ? from / to : 1;
    for (int k = 0; k < to; k++) {
        int32_t sum = 0;
        for (int i = 0; i < merged; i++) sum += abs(values[(k >> up) * merged + i]);
        out[k] = merged > 1 ? (sum + merged / 2) / merged : sum;
    }
    for (int k = 1; k <= MARGIN; k++) out[-k] = out[0], out[to - 1 + k] = 0;
}

static int code_level(Coder *c, int cell, int previous, int level) {
    int coded = 0;
    while (coded < LEVELS - 1 && cell % (2 << coded) == 0 &&
           code_adaptive(c, &c->longer[previous][coded], level > coded))
        coded++;
    return coded;
}

static void code_packet(Coder *c, const float *coefficients, uint8_t *levels, int count,
                        int shortest, int32_t *values, int32_t *scratch) {
    start_odds(c);
    memset(scratch, 0, (count + 2 * MARGIN) * sizeof *scratch);
    for (int start = 0, level = 0; start < count; start += shortest << level) {
        const int cell = start / shortest, last_length = shortest << level;
        level = code_level(c, cell, level, levels[cell]);
        memset(levels + cell, level, 1 << level);
        if (start)
            resample_magnitudes(values + start - last_length, last_length, shortest << level,
                                scratch + MARGIN);
        code_block(c, c->writing ? coefficients + start : NULL, scratch + MARGIN, shortest << level,
                   values + start);
    }
}

int KERNEL(pack_codes)(const float *coefficients, uint8_t *levels, int count, int shortest,
                       int32_t *values, int32_t *scratch, uint8_t *bytes, int capacity) {
    Coder c = {.high = UINT32_MAX, .bytes = bytes, .size = capacity, .writing = 1};
    code_packet(&c, coefficients, levels, count, shortest, values, scratch);
    shift_byte(&c); /* with the zeros that a reader adds, this byte lies inside the interval */
    return c.used;
}

void KERNEL(unpack_codes)(uint8_t *bytes, int size, int count, int shortest, uint8_t *levels,
                          int32_t *values, int32_t *scratch) {
    Coder c = {.high = UINT32_MAX, .bytes = bytes, .size = size};
    for (int i = 0; i < 4; i++) shift_byte(&c);
    code_packet(&c, NULL, levels, count, shortest, values, scratch);
}
