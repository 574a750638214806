/* The spectrum of a zero-padded real frame, one frame a lane, for sums over its bins.
 *
 * The bins come in no useful order, and some conjugated. That saves what fft.h spends on
 * reordering and on unpacking a real signal. A frame is a polynomial, and a bin is its remainder
 * by z - w, for a root of unity w. So z^n - 1 is split into z^(n/2) - 1 and z^(n/4) - i, whose
 * conjugate is not needed, and the latter is split down a binary tree: node 1 is z^m - i, and
 * node j's z^m - r has the children 2j and 2j + 1, z^(m/2) - sqrt(r) and z^(m/2) + sqrt(r).
 *
 * `roots` holds w, w^2 and w^3 for each node, where w^4 = r. */
#ifndef VOXPOST_UNORDERED_FFT_H
#define VOXPOST_UNORDERED_FFT_H

#include "fft.h"

typedef struct { float once[2], twice[2], thrice[2]; } root;

INLINE root root_of(const float *roots, int node) {
    const float *w = roots + 6 * node;
    return (root){{w[0], w[1]}, {w[2], w[3]}, {w[4], w[5]}};
}

/* One point from each half of a node's polynomial gives one of each of its children's. */
INLINE void halve(cvec a, cvec b, root w, cvec out[2]) {
    b = turn(b, w.twice);
    out[0] = cadd(a, b);
    out[1] = csub(a, b);
}

/* The same for its quarters and grandchildren. */
INLINE void quarter(cvec a, cvec b, cvec c, cvec d, root w, cvec out[4]) {
    cvec parts[4];
    butterfly((cvec[4]){a, turn(b, w.once), turn(c, w.twice), turn(d, w.thrice)}, 1, parts);
    out[0] = parts[0], out[1] = parts[1], out[2] = parts[3], out[3] = parts[2];
}

/* Leave the remainder by z^(size/2) - 1 in `frame`, and return that by z^(size/2) + 1. While the
 * upper half is padding, both are the frame itself. */
INLINE const vec *split_real(vec *frame, int length, int size) {
    if (2 * length <= size) return frame;
    const int run = length < 8 ? 2 : 4; /* loaded together, so that an in-order core waits once */
    for (vec *low = frame, *high = frame + size / 2; low < frame + size / 2; low += run, high += run) {
        vec a[4], b[4];
        for (int n = 0; n < run; n++) a[n] = low[n], b[n] = high[n];
        for (int n = 0; n < run; n++) low[n] = a[n] + b[n], high[n] = a[n] - b[n];
    }
    return frame + size / 2;
}

/* Split node 1, of 8 points or more, until `z` holds the nodes from count / 4 on, four points each. */
static void reduce_to_fours(const vec *re, const vec *im, int count, const float *roots, cvec *z) {
    const int is_power_of_four = count & 0x55555555;
    int nodes = is_power_of_four ? 4 : 2, gap = count / nodes;
    root w = root_of(roots, 1);
    cvec parts[4];
#define POINT(n) ((cvec){re[n], im[n]})
    for (int n = 0; n < gap && is_power_of_four; n++) {
        quarter(POINT(n), POINT(n + gap), POINT(n + 2 * gap), POINT(n + 3 * gap), w, parts);
        for (int part = 0; part < 4; part++) z[n + part * gap] = parts[part];
    }
    for (int n = 0; n < gap && !is_power_of_four; n += 2) {
        halve(POINT(n), POINT(n + gap), w, parts);
        halve(POINT(n + 1), POINT(n + 1 + gap), w, parts + 2);
        z[n] = parts[0], z[n + 1] = parts[2], z[n + gap] = parts[1], z[n + 1 + gap] = parts[3];
    }
#undef POINT
    for (gap /= 4; gap >= 4; gap /= 4, nodes *= 4)
        for (int node = 0; node < nodes; node++) {
            w = root_of(roots, nodes + node);
            for (cvec *at = z + 4 * gap * node, *end = at + gap; at < end; at++) {
                quarter(at[0], at[gap], at[2 * gap], at[3 * gap], w, parts);
                for (int part = 0; part < 4; part++) at[part * gap] = parts[part];
            }
        }
}

/* The nine bins of 16 real points, starting with the two real ones. */
INLINE void last_sixteen(vec *frame, const float *roots, cvec out[9]) {
    const vec *x = split_real(frame, 16, 16);
    quarter((cvec){x[0], x[4]}, (cvec){x[1], x[5]}, (cvec){x[2], x[6]}, (cvec){x[3], x[7]},
            root_of(roots, 1), out + 5);
    x = split_real(frame, 8, 8);
    halve((cvec){x[0], x[2]}, (cvec){x[1], x[3]}, root_of(roots, 1), out + 3);
    x = split_real(frame, 4, 4);
    out[2] = (cvec){x[0], x[1]};
    out[1] = (cvec){.re = frame[0] - frame[1]};
    out[0] = (cvec){.re = frame[0] + frame[1]};
}

#endif
