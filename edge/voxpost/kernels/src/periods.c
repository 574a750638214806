/* Pitch periods and glottal pulses, both by normalised cross-correlation. */
#include <stdlib.h>

#include "simd.h"
#include "paths.h"
#include "periods.h"

#define TAPS 32
#define PHASES 8
#define MAX_LAGS 1312 /* a period of 1,000 samples, times 1.25, and a block to spare */
#define BLOCK (4 * LANES)
/* Favours the shortest of a period's multiples. Praat's 0.01 is for the autocorrelation, whose
 * window already weakens long lags. */
#define OCTAVE_COST 0.013f
#define JUMP_COST 0.35f   /* for each octave between neighbouring frames */
#define WEAKEST_PULSE 0.3f

INLINE float dot(const float *a, const float *b, int count) {
    vec sum = {0};
    int n = 0;
    for (; n + LANES <= count; n += LANES) sum += load(a + n) * load(b + n);
    float total = lane_sum(sum);
    for (; n < count; n++) total += a[n] * b[n];
    return total;
}

/* The normalised correlation of a[0 .. width) with b[lag .. lag + width), for lag < lags. */
INLINE void correlate(const float *a, const float *b, int width, int lags, float *out) {
    for (int next = 0; next < lags && lags >= BLOCK; next += BLOCK) {
        int lag = next + BLOCK <= lags ? next : lags - BLOCK;
        vec sums[4] = {0};
        for (int n = 0; n < width; n++)
            for (int part = 0; part < 4; part++) sums[part] += a[n] * load(b + lag + n + part * LANES);
        memcpy(out + lag, sums, sizeof sums);
    }
    for (int lag = 0; lag < lags && lags < BLOCK; lag++) out[lag] = dot(a, b + lag, width);

    float energies[MAX_LAGS], own = dot(a, a, width);
    double energy = energies[0] = dot(b, b, width);
    for (int lag = 1; lag < lags; lag++) {
        energy += (double)b[lag + width - 1] * b[lag + width - 1] - (double)b[lag - 1] * b[lag - 1];
        energies[lag] = (float)energy;
    }
    for (int lag = 0; lag < lags; lag++) out[lag] /= sqrtf(fabsf(own * energies[lag])) + 1e-15f;
}

/* The offset of the top of the parabola through y[-1], y[0] and y[1]; `top` gets its height. */
INLINE float parabola(const float *y, float *top) {
    float slope = 0.5f * (y[1] - y[-1]), bend = 2 * y[0] - y[-1] - y[1];
    float offset = bend > fabsf(slope) ? slope / bend : 0;
    *top = y[0] + 0.5f * slope * offset;
    return offset;
}

INLINE int highest(const float *y, int first, int last) {
    int best = first;
    for (int n = first; n <= last; n++) best = y[n] > y[best] ? n : best;
    return best;
}

/* A peak between samples. A parabola alone would cap the harmonics-to-noise ratio near 25 dB. */
INLINE candidate refine(const float *r, int lag, const float *taps) {
    float fine[PHASES], top;
    for (int phase = 0; phase < PHASES; phase += LANES) {
        vec sum = {0};
        for (int tap = 0; tap < TAPS; tap++)
            sum += r[lag + tap - TAPS / 2] * load(taps + tap * PHASES + phase);
        store(fine + phase, sum);
    }
    int phase = highest(fine, 1, PHASES - 2);
    float period = (float)lag - 1 + 0.25f * ((float)phase + parabola(fine + phase, &top));
    float correlation = top > 1 ? 1 / top : top, octave = log2f(period);
    return (candidate){period, octave, correlation, correlation - OCTAVE_COST * octave, 0};
}

/* Keeps the frame's best peaks, and returns its highest correlation. */
static float find_candidates(const float *frame, int shortest, int longest, const float *taps,
                             candidate *kept) {
    float r[MAX_LAGS], strongest = 0;
    correlate(frame, frame, longest, longest + TAPS / 2 + 1, r);
    for (int n = 0; n < CANDIDATES; n++)
        kept[n] = (candidate){(float)longest, log2f((float)longest), 0, -1, 0};
    for (int lag = TAPS / 2; lag <= longest; lag++) {
        if (!(r[lag] > 0 && r[lag] > r[lag - 1] && r[lag] >= r[lag + 1])) continue;
        candidate peak = refine(r, lag, taps), *worst = kept;
        if (peak.correlation > strongest) strongest = peak.correlation;
        for (int n = 1; n < CANDIDATES; n++) worst = kept[n].score < worst->score ? kept + n : worst;
        if (lag >= shortest && peak.score > worst->score) *worst = peak;
    }
    return strongest;
}

INLINE void extend_paths(const candidate *before, candidate *now) {
    for (candidate *to = now; to < now + CANDIDATES; to++) {
        float scores[CANDIDATES];
        for (int n = 0; n < CANDIDATES; n++)
            scores[n] = before[n].score - JUMP_COST * fabsf(before[n].octave - to->octave);
        to->previous = highest(scores, 0, CANDIDATES - 1);
        to->score += scores[to->previous];
    }
}

int KERNEL(track_periods)(const float *signal, int frames, int hop, int shortest, int longest,
                          const float *taps, float *track) {
    candidate(*paths)[CANDIDATES] = malloc((size_t)frames * sizeof *paths);
    if (!paths) return 0;
    for (int i = 0; i < frames; i++) {
        track[2 * frames + i] = find_candidates(signal + (size_t)i * hop, shortest, longest, taps, paths[i]);
        if (i) extend_paths(paths[i - 1], paths[i]);
    }
    trace_back(paths, frames, track);
    free(paths);
    return 1;
}

/* Appends the pulses on one side of `time`, 0.8 to 1.25 periods apart. Returns the new total. */
static int walk(const float *signal, const float *periods, int count, int start, int stop, double time,
                int direction, double *pulses, int found, int capacity) {
    while (found < capacity) {
        float period = periods[(int)time], r[MAX_LAGS], top;
        int left = (int)lround(time - period / 2), width = (int)lround(time + period / 2) - left + 1;
        int nearest = (int)(0.8f * period) - 1, farthest = (int)(1.25f * period) + 2;
        int first = direction > 0 ? nearest : -farthest, lags = farthest - nearest + 1;
        if (left < 0 || left + first < 0 || left + width > count || left + first + lags + width > count) break;
        correlate(signal + left, signal + left + first, width, lags, r);
        int lag = highest(r, 1, lags - 2);
        float offset = parabola(r + lag, &top);
        time += top > 0 ? (float)(first + lag) + offset : (float)direction * period;
        if (time < start || time >= stop) break;
        if (top > WEAKEST_PULSE) pulses[2 * found++] = time;
    }
    return found;
}

/* The RMS under a Hann window that reaches a fifth of the way to each neighbouring pulse. */
static double amplitude(const float *signal, double before, double time, double after) {
    double left = 0.2 * (time - before), right = 0.2 * (after - time), energy = 0, weight = 1e-30;
    for (int n = (int)ceil(time - left); n <= time + right; n++) {
        float phase = (float)((n - time) / (n < time ? left : right));
        float hann = 0.5f + 0.5f * cosf(3.14159265f * phase);
        energy += signal[n] * signal[n] * hann * hann;
        weight += hann * hann;
    }
    return sqrt(energy / weight);
}

int KERNEL(find_pulses)(const float *signal, const float *periods, int count, int start, int stop,
                        double *pulses, int capacity) {
    int middle = (start + stop) / 2, reach = (int)(periods[middle] / 2), peak = middle;
    for (int n = middle - reach; n <= middle + reach; n++)
        if (n >= start && n < stop && fabsf(signal[n]) > fabsf(signal[peak])) peak = n;
    pulses[0] = peak;
    int found = walk(signal, periods, count, start, stop, peak, -1, pulses, 1, capacity);
    for (int low = 0, high = found - 1; low < high; low++, high--) {
        double later = pulses[2 * low];
        pulses[2 * low] = pulses[2 * high];
        pulses[2 * high] = later;
    }
    found = walk(signal, periods, count, start, stop, peak, 1, pulses, found, capacity);
    for (int n = 0; n < found; n++) {
        double *pulse = pulses + 2 * n;
        pulse[1] = n && n < found - 1 ? amplitude(signal, pulse[-2], pulse[0], pulse[2]) : 0;
    }
    return found;
}
