import pytest


def resample(samples, from_rate, to_rate):
    """Skips the test on emulated 32-bit ARM, for which soxr has no wheel."""
    return pytest.importorskip("soxr").resample(samples, from_rate, to_rate)
