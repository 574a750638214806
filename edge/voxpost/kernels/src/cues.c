#include "bands.h"
#include "cues.h"

enum {
    WHITE_SNR, PLAIN_SNR, FAST_ONSET, SLOW_ONSET, BAND_SNR, BAND_ONSET, BAND_RISE, HOP_SNR,
    LOW_SNR, MIDDLE_SNR, HIGH_SNR, STEADINESS, AGREEMENT, EVENNESS, SHAPE, FRAME_ONSET,
    CONTEXT, CUES = CONTEXT + 4
};
/* Rows of `memory`. */
enum { FAST_PEAKS = 0, SLOW_PEAKS = BINS_PER_BAND, BAND_PEAK = 2 * BINS_PER_BAND, LAST_BAND, FRAME_PEAK };

/* Everything here is in log2 of power. The peaks fall by this much a frame. */
static const float FAST_FALL = 1.0f, SLOW_FALL = 0.2f;
static const int GROUP_EDGES[] = {1, 7, 24, 60};

/* Cues lie within about -1 to 2. */
INLINE vec as_snr(vec level) { return vmin(vmax(level, splat(-2)), splat(14)) * 0.125f; }
INLINE vec as_change(vec level) { return vmin(vmax(level, splat(-8)), splat(8)) * 0.25f; }

/* How far `level` stands above a falling peak, which it then joins. */
INLINE vec onset(float *peak, vec level, float fall) {
    vec before = load(peak) - fall;
    store(peak, vmax(before, level));
    return as_change(level - before);
}

/* The mean of each band and its neighbours. */
static void blur(float *row, int reach) {
    float padded[BANDS + 4];
    memcpy(padded + 2, row, sizeof(float) * BANDS);
    padded[0] = padded[1] = row[0];
    padded[BANDS + 2] = padded[BANDS + 3] = row[BANDS - 1];
    EACH_BAND(band) {
        vec sum = {0};
        for (int step = -reach; step <= reach; step++) sum += load(padded + 2 + band + step);
        store(row + band, sum / (float)(2 * reach + 1));
    }
}

static float mean(const float *row, int first, int end) {
    float sum = 0;
    for (int band = first; band < end; band++) sum += row[band];
    return sum / (float)(end - first);
}

/* Stores y = inverse x, scaled to x^H y = 1, and returns the whitened power. */
INLINE vec whiten(const float *snapshot, const float *inverse, int mics, float *out) {
    phasor y[MAX_MICS];
    vec total = splat(TINY);
    for (int i = 0; i < mics; i++) {
        phasor x = load_phasor(snapshot, i);
        vec own = load(inverse + (i * mics + i) * BANDS);
        y[i] = (phasor){x.re * own, x.im * own};
        for (int j = 0; j < i; j++) {
            phasor entry = {load(inverse + (j * mics + i) * BANDS), load(inverse + (i * mics + j) * BANDS)};
            y[i] = add_correlation(y[i], load_phasor(snapshot, j), entry);
            y[j] = add_product(y[j], x, entry);
        }
    }
    for (int i = 0; i < mics; i++) total += add_correlation((phasor){0}, y[i], load_phasor(snapshot, i)).re;
    total = vmax(total, splat(TINY));
    vec scale = 1 / vsqrt(total);
    for (int i = 0; i < mics; i++) store_phasor(out, i, y[i], scale);
    return total / (float)mics;
}

/* Stores the phase transform, and returns 1 for equal magnitudes, as a plane wave has. */
INLINE vec unit_phases(const float *snapshot, const float *gains, int mics, float *out) {
    vec sum = {0}, squares = splat(TINY);
    for (int mic = 0; mic < mics; mic++) {
        phasor x = load_phasor(snapshot, mic);
        vec size = vsqrt(power_of(x) + TINY), level = size * (1 / gains[mic]);
        store_phasor(out, mic, x, 1 / size);
        sum += level;
        squares += level * level;
    }
    return sum * sum / (squares * (float)mics);
}

/* The whitened squared cosine between two snapshots: 0 by chance, 1 for one source. */
INLINE vec likeness(const float *snapshot, vec white_power, const float *whitened, int mics) {
    phasor sum = {0};
    for (int mic = 0; mic < mics; mic++)
        sum = add_correlation(sum, load_phasor(snapshot, mic), load_phasor(whitened, mic));
    return (vmin(power_of(sum) / white_power, splat((float)mics)) - 1) / (float)(mics - 1);
}

typedef struct {
    const float *snapshots, *power, *inverse, *room, *gains;
    int mics;
    float *memory, *whitened, *phases, *cues;
    float white_power[SNAPSHOTS][BANDS], band_background[BANDS];
} Hop;

INLINE void normalise(Hop *hop, int at) {
    int mics = hop->mics, stride = 2 * mics * BANDS;
    EACH_BAND(band) {
        const float *snapshot = hop->snapshots + at * stride + band;
        float *whitened = hop->whitened + (at + BINS_PER_BAND) * stride + band;
        vec evenness = unit_phases(snapshot, hop->gains, mics, hop->phases + at * stride + band);
        store(hop->white_power[at] + band, whiten(snapshot, hop->inverse + band, mics, whitened));
        store(hop->cues + (at * CUES + EVENNESS) * BANDS + band, vmax(8 * evenness - 6, splat(-2)));
    }
}

INLINE void own_cues(Hop *hop, int at) {
    int mics = hop->mics, stride = 2 * mics * BANDS, place = at % BINS_PER_BAND;
    EACH_BAND(band) {
        float *cue = hop->cues + at * CUES * BANDS + band, *memory = hop->memory + place * BANDS + band;
        const float *snapshot = hop->snapshots + at * stride + band, *whitened = hop->whitened + band;
        vec white = load(hop->white_power[at] + band), level = rough_log2(white);
        vec plain = rough_log2(load(hop->power + at * BANDS + band));
        store(cue + WHITE_SNR * BANDS, as_snr(level - load(hop->band_background + band)));
        store(cue + PLAIN_SNR * BANDS, as_snr(plain - rough_log2(load(hop->room + place * BANDS + band))));
        store(cue + FAST_ONSET * BANDS, onset(memory + FAST_PEAKS * BANDS, level, FAST_FALL));
        store(cue + SLOW_ONSET * BANDS, onset(memory + SLOW_PEAKS * BANDS, level, SLOW_FALL));
        store(cue + STEADINESS * BANDS, likeness(snapshot, white, whitened + at * stride, mics));
        /* Two bins apart, the window's main lobe no longer ties the bins together. */
        store(cue + AGREEMENT * BANDS, likeness(snapshot, white, whitened + ((at ^ 2) + BINS_PER_BAND) * stride, mics));
    }
}

INLINE void share(float *frame_cues, int cue, vec value) {
    for (int place = 0; place < BINS_PER_BAND; place++) store(frame_cues + (place * CUES + cue) * BANDS, value);
}

/* What a frame's bins share with their neighbours. Adds the frame's SNR to `hop_snr`. */
INLINE void frame_cues(Hop *hop, int frame, float *hop_snr) {
    float power[BANDS] = {0}, snr[BANDS], groups[3], *cues = hop->cues + frame * BINS_PER_BAND * CUES * BANDS;
    for (int place = 0; place < BINS_PER_BAND; place++)
        for (int band = 0; band < BANDS; band++) power[band] += hop->white_power[frame * BINS_PER_BAND + place][band] / BINS_PER_BAND;
    vec whole = rough_log2(splat(mean(power, GROUP_EDGES[0], GROUP_EDGES[3])));
    blur(power, 1);
    EACH_BAND(band) {
        float *memory = hop->memory + band;
        vec level = rough_log2(load(power + band));
        store(snr + band, as_snr(level - load(hop->band_background + band)));
        store(hop_snr + band, load(hop_snr + band) + load(snr + band) / FRAMES);
        share(cues + band, BAND_SNR, load(snr + band));
        share(cues + band, BAND_ONSET, onset(memory + BAND_PEAK * BANDS, level, SLOW_FALL));
        share(cues + band, BAND_RISE, as_change(level - load(memory + LAST_BAND * BANDS)));
        share(cues + band, SHAPE, as_snr(whole - level));
        share(cues + band, FRAME_ONSET, onset(memory + FRAME_PEAK * BANDS, whole, SLOW_FALL));
        store(memory + LAST_BAND * BANDS, level);
    }
    for (int group = 0; group < 3; group++) groups[group] = mean(snr, GROUP_EDGES[group], GROUP_EDGES[group + 1]);
    EACH_BAND(band)
        for (int group = 0; group < 3; group++) share(cues + band, LOW_SNR + group, splat(groups[group]));
}

void KERNEL(bin_cues)(const float *snapshots, const float *power, const float *inverse,
                      const float *room, const float *gains, int mics, float *memory,
                      float *whitened, float *phases, float *cues) {
    Hop hop = {snapshots, power, inverse, room, gains, mics, memory, whitened, phases, cues, {{0}}, {0}};
    float hop_snr[BANDS] = {0}, smooth[BANDS] = {0};
    size_t frame_floats = (size_t)(BINS_PER_BAND * 2 * mics * BANDS);
    memcpy(whitened, whitened + FRAMES * frame_floats, sizeof(float) * frame_floats);
    for (int bin = 0; bin < BINS_PER_BAND * BANDS; bin++) smooth[bin % BANDS] += room[bin] / BINS_PER_BAND;
    EACH_BAND(band) store(hop.band_background + band, rough_log2(load(smooth + band)));
    for (int at = 0; at < SNAPSHOTS; at++) normalise(&hop, at);
    for (int at = 0; at < SNAPSHOTS; at++) own_cues(&hop, at);
    for (int frame = 0; frame < FRAMES; frame++) frame_cues(&hop, frame, hop_snr);
    blur(hop_snr, 2);
    for (int at = 0; at < SNAPSHOTS; at++, cues += CUES * BANDS) {
        memcpy(cues + HOP_SNR * BANDS, hop_snr, sizeof hop_snr);
        memcpy(cues + CONTEXT * BANDS, room + BINS_PER_BAND * BANDS, sizeof(float) * (CUES - CONTEXT) * BANDS);
    }
}
