"""The device's sample rate and the pipeline's step."""

RATE = 16000

# Long enough that Python's cost per step is small, short enough to answer within 0.3 s.
HOP_SAMPLES = 1536
HOP_S = HOP_SAMPLES / RATE
