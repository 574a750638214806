import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.kernels.entropy import LEVELS, MAX_VALUE, pack_codes, unpack_codes

pytestmark = pytest.mark.usefixtures("each_isa")


def random_tiling(rng, level=LEVELS - 1):
    if level == 0 or rng.random() < 0.4:
        return [level] * (1 << level)
    return random_tiling(rng, level - 1) + random_tiling(rng, level - 1)


@pytest.mark.parametrize("spread", [0, 0.3, 5, 3000, 1e7])
def test_codes_of_any_size_come_back_exactly(rng, spread):
    for shortest in (1, 3, 16):
        levels = np.concatenate([random_tiling(rng) for _ in range(4)])
        coefficients = spread * rng.standard_t(2, shortest * len(levels))
        packed, values = pack_codes(coefficients, levels, shortest)
        assert np.abs(values - np.clip(coefficients, -MAX_VALUE, MAX_VALUE)).max() < 1.6
        unpacked, unpacked_levels = unpack_codes(packed, len(values), shortest)
        assert np.array_equal(unpacked, values)
        assert np.array_equal(unpacked_levels, levels)


@pytest.mark.parametrize("spread", [1, 20])
def test_it_spends_little_more_than_the_entropy(rng, spread):
    packed, values = pack_codes(rng.laplace(0, spread, 16384), np.full(256, 3), 64)
    shares = np.unique(values, return_counts=True)[1] / len(values)
    assert 1 < 8 * len(packed) / len(values) / -(shares @ np.log2(shares)) < 1.05


def test_any_bytes_unpack_to_bounded_values_and_a_valid_tiling(rng):
    for packed in [b"", b"\xff" * 900, *(rng.bytes(size) for size in rng.integers(900, size=40))]:
        values, levels = unpack_codes(packed, 512, 8)
        assert np.abs(values).max() <= MAX_VALUE
        for cell, level in enumerate(levels.tolist()):
            assert levels[cell >> level << level] == level < LEVELS


def test_bad_input_is_refused():
    with pytest.raises(VoxpostError, match="whole blocks"):
        unpack_codes(b"", 100, 8)
    with pytest.raises(VoxpostError, match="do not fit"):
        pack_codes(np.zeros(128), np.zeros(15), 8)
    with pytest.raises(VoxpostError, match="NaN"):
        pack_codes(np.full(128, np.nan), np.zeros(16), 8)
