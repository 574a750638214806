#include "bands.h"
#include "mask.h"

enum { CUES = 20, HIDDEN = 16, NARROW = 8, OUTPUTS = 2, GROUPS = 4, SUMMARY = 24 };

static const int GROUP_EDGES[GROUPS + 1] = {1, 5, 13, 29, 61};

typedef struct {
    float first[CUES + 1][HIDDEN], second[HIDDEN + 1][NARROW], last[NARROW + 1][OUTPUTS];
    float summary[GROUPS * HIDDEN + 1][SUMMARY], by_frame[2 * SUMMARY + 1][HIDDEN];
    float by_band[3 * HIDDEN + 1][HIDDEN], by_time[3 * HIDDEN + 1][HIDDEN], advice[HIDDEN + 1][NARROW];
} Layers;

typedef struct {
    float narrow[SNAPSHOTS][NARROW][BANDS];
    /* The hidden units' means over a band in each frame, and in the whole hop; both edged with 0. */
    float cells[FRAMES + 2][HIDDEN][BANDS], columns[HIDDEN][BANDS + 2];
    vec by_frame[FRAMES][HIDDEN];
} Hop;

/* As many units at a time as have room for their sums in registers. */
INLINE void dense(const void *kernel, const vec *in, int inputs, int units, vec *out) {
    const float *layer = kernel;
    int block = units < NARROW ? units : units % (REGISTERS / 2) ? NARROW : REGISTERS / 2;
    for (int first = 0; first < units; first += block) {
        vec sums[REGISTERS / 2];
        for (int unit = 0; unit < block; unit++) sums[unit] = splat(layer[inputs * units + first + unit]);
#pragma GCC unroll 1
        for (int input = 0; input < inputs; input++) add_scaled(sums, block, in[input], layer + input * units + first);
        for (int unit = 0; unit < block; unit++) out[first + unit] = sums[unit];
    }
}

INLINE vec rectified(vec x) { return vmax(x, splat(0)); }

/* The first two layers, for one frame's bins in these bands. */
INLINE void own_layers(const Layers *layers, const float *cues, int frame, int band, Hop *hop) {
    vec cell[HIDDEN] = {0};
    for (int at = frame * BINS_PER_BAND; at < (frame + 1) * BINS_PER_BAND; at++) {
        vec in[CUES], hidden[HIDDEN], narrow[NARROW];
        for (int cue = 0; cue < CUES; cue++) in[cue] = load(cues + (at * CUES + cue) * BANDS + band);
        dense(layers->first, in, CUES, HIDDEN, hidden);
        for (int unit = 0; unit < HIDDEN; unit++) cell[unit] += hidden[unit] = rectified(hidden[unit]);
        dense(layers->second, hidden, HIDDEN, NARROW, narrow);
        for (int unit = 0; unit < NARROW; unit++) store(hop->narrow[at][unit] + band, narrow[unit]);
    }
    for (int unit = 0; unit < HIDDEN; unit++) {
        float *column = hop->columns[unit] + 1 + band;
        store(hop->cells[frame + 1][unit] + band, cell[unit] * (1.0f / BINS_PER_BAND));
        store(column, load(column) + cell[unit] * (1.0f / SNAPSHOTS));
    }
}

INLINE void summarise(const Layers *layers, float cells[HIDDEN][BANDS], vec *summary) {
    vec means[GROUPS * HIDDEN];
    for (int group = 0; group < GROUPS; group++) {
        int first = GROUP_EDGES[group], end = GROUP_EDGES[group + 1];
        float sums[HIDDEN] = {0};
        for (int band = first; band < end; band++)
            for (int unit = 0; unit < HIDDEN; unit++) sums[unit] += cells[unit][band];
        for (int unit = 0; unit < HIDDEN; unit++) means[group * HIDDEN + unit] = splat(sums[unit] / (float)(end - first));
    }
    dense(layers->summary, means, GROUPS * HIDDEN, SUMMARY, summary);
    for (int unit = 0; unit < SUMMARY; unit++) summary[unit] = rectified(summary[unit]);
}

/* What each frame's whole spectrum, beside the hop's, says to every band. */
INLINE void frame_layers(const Layers *layers, Hop *hop) {
    vec summaries[FRAMES][SUMMARY], in[2 * SUMMARY] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        summarise(layers, hop->cells[frame + 1], summaries[frame]);
        for (int unit = 0; unit < SUMMARY; unit++) in[SUMMARY + unit] += summaries[frame][unit] * (1.0f / FRAMES);
    }
    for (int frame = 0; frame < FRAMES; frame++) {
        memcpy(in, summaries[frame], sizeof *summaries);
        dense(layers->by_frame, in, 2 * SUMMARY, HIDDEN, hop->by_frame[frame]);
    }
}

INLINE void advise(const Layers *layers, const Hop *hop, int frame, int band, const vec *by_band, vec *advice) {
    vec in[3 * HIDDEN], context[HIDDEN];
    for (int at = 0; at < 3 * HIDDEN; at++) in[at] = load(hop->cells[frame + at / HIDDEN][at % HIDDEN] + band);
    dense(layers->by_time, in, 3 * HIDDEN, HIDDEN, context);
    for (int unit = 0; unit < HIDDEN; unit++)
        context[unit] = rectified(context[unit] + by_band[unit] + hop->by_frame[frame][unit]);
    dense(layers->advice, context, HIDDEN, NARROW, advice);
}

INLINE void last_layer(const Layers *layers, const Hop *hop, int at, int band, const vec *advice, float *weights) {
    vec narrow[NARROW], out[OUTPUTS];
    for (int unit = 0; unit < NARROW; unit++) narrow[unit] = rectified(load(hop->narrow[at][unit] + band) + advice[unit]);
    dense(layers->last, narrow, NARROW, OUTPUTS, out);
    for (int kind = 0; kind < OUTPUTS; kind++) {
        vec root = out[kind] + vsqrt(out[kind] * out[kind] + 1); /* smooth, and positive */
        store(weights + (kind * SNAPSHOTS + at) * BANDS + band, root * root);
    }
}

void KERNEL(bin_masks)(const float *cues, const float *flat_layers, float *weights) {
    const Layers *layers = (const Layers *)flat_layers;
    Hop hop = {0};
    for (int frame = 0; frame < FRAMES; frame++) EACH_BAND(band) own_layers(layers, cues, frame, band, &hop);
    frame_layers(layers, &hop);
    EACH_BAND(band) {
        vec in[3 * HIDDEN], by_band[HIDDEN], advice[NARROW];
        for (int at = 0; at < 3 * HIDDEN; at++) in[at] = load(hop.columns[at % HIDDEN] + band + at / HIDDEN);
        dense(layers->by_band, in, 3 * HIDDEN, HIDDEN, by_band);
        for (int frame = 0; frame < FRAMES; frame++) {
            advise(layers, &hop, frame, band, by_band, advice);
            for (int place = 0; place < BINS_PER_BAND; place++) last_layer(layers, &hop, frame * BINS_PER_BAND + place, band, advice, weights);
        }
    }
}
