#include "simd.h"
#include "levels.h"

enum { MEAN, SQUARE, LOWEST, HIGHEST, STEP, STATISTICS };

typedef struct {
    vec of[STATISTICS];
} Levels;

INLINE void accumulate(Levels *levels, vec now, vec before) {
    levels->of[MEAN] += now;
    levels->of[SQUARE] += now * now;
    levels->of[LOWEST] = vmin(levels->of[LOWEST], now);
    levels->of[HIGHEST] = vmax(levels->of[HIGHEST], now);
    levels->of[STEP] += (now - before) * (now - before);
}

INLINE Levels no_levels(void) {
    return (Levels){{[LOWEST] = splat(INFINITY), [HIGHEST] = splat(-INFINITY)}};
}

static void merge(float *out, int channels, int channel, const Levels *levels, int lane) {
    for (int s = 0; s < STATISTICS; s++) {
        float *total = &out[s * channels + channel], part = levels->of[s][lane];
        if (s == LOWEST) *total = part < *total ? part : *total;
        else if (s == HIGHEST) *total = part > *total ? part : *total;
        else *total += part;
    }
}

void KERNEL(channel_levels)(const float *samples, int frames, int channels, float *out) {
    const Levels none = no_levels();
    for (int i = 0; i < STATISTICS * channels; i++) out[i] = none.of[i / channels][0];

    /* A stride of LANES frames keeps each lane on one channel, with no de-interleaving. */
    const int stride = LANES * channels, count = frames * channels;
    const int vector_end = channels + (frames - 1) / LANES * stride;
    for (int first = channels; first < channels + stride; first += LANES) {
        Levels levels = none;
        for (int i = first; i < vector_end; i += stride)
            accumulate(&levels, load(samples + i), load(samples + i - channels));
        for (int lane = 0; lane < LANES; lane++)
            merge(out, channels, (first + lane) % channels, &levels, lane);
    }
    for (int channel = 0; channel < channels; channel++) {
        Levels edges = none;
        accumulate(&edges, splat(samples[channel]), splat(samples[channel]));
        for (int i = vector_end + channel; i < count; i += channels)
            accumulate(&edges, splat(samples[i]), splat(samples[i - channels]));
        merge(out, channels, channel, &edges, 0);
        out[MEAN * channels + channel] /= (float)frames;
        out[SQUARE * channels + channel] /= (float)frames;
        out[STEP * channels + channel] /= (float)frames;
    }
}
