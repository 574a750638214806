/* Noise tracking by the probability that speech is present in each cell. */
#include "simd.h"
#include "background.h"

enum { FIRST_FRAMES = 5 }; /* simply averaged, to have somewhere to start */
static const float SPEECH_SNR = 31.6f; /* 15 dB: what speech is taken to add where it is present */
static const float NOISE_STEP = 0.15f, PRESENCE_STEP = 0.1f;
/* Speech is never certain for long, or the estimate could not follow a noise that grew louder. */
static const float MOST_PRESENCE = 0.99f;

INLINE float noise_step(float snr, float *lately) {
    const float exponent = fminf(snr * (SPEECH_SNR / (1 + SPEECH_SNR)), 30);
    const float presence = 1 / (1 + (1 + SPEECH_SNR) * expf(-exponent));
    *lately += PRESENCE_STEP * (presence - *lately);
    return NOISE_STEP * (1 - (*lately > MOST_PRESENCE ? fminf(presence, MOST_PRESENCE) : presence));
}

void KERNEL(track_background)(const float *powers, int frames, int cells, int seen, float *state,
                              float *noise) {
    for (int frame = seen; frame < seen + frames; frame++)
        for (int cell = 0; cell < cells; cell++) {
            const float power = *powers++;
            const float step = frame < FIRST_FRAMES
                                   ? 1.0f / (float)(frame + 1)
                                   : noise_step(power / state[cell], &state[cells + cell]);
            *noise++ = state[cell] += step * (power - state[cell]);
        }
}
