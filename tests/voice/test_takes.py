import numpy as np
import pytest

from voxpost.base.timing import RATE
from voxpost.voice.takes import Span, TakeBuffer

HEAD = 8 * RATE


@pytest.mark.parametrize("seed", range(12))
def test_a_take_has_its_room_its_head_and_its_tail_however_the_stream_is_cut(seed):
    rng = np.random.default_rng(seed)
    scale = seed % 3 + 1
    start = int(rng.integers(6 * RATE))
    end = start + int(rng.choice([0.5, 7.7, 8.2, 9.1, 12, 30]) * RATE)
    stream_end = end + int(rng.integers(RATE))
    stream, buffer, now = np.arange(stream_end * scale), TakeBuffer(RATE * scale), 0
    while now < stream_end:
        buffer.trim(now, start if now > start + RATE // 2 else None, HEAD)
        later = now + int(rng.integers(1, RATE))
        buffer.append(stream[now * scale : later * scale])
        now = later
    samples, span, skipped = buffer.cut(Span(start, end), HEAD, stream_end)

    at = stream // scale
    wanted = (start - RATE <= at) & (at < end + RATE // 2)
    wanted &= (at < start + HEAD) | (at >= end - RATE)
    np.testing.assert_array_equal(samples, stream[wanted])
    assert (samples[span][0], samples[span][-1] + 1) == (start * scale, end * scale)
    assert len(samples[span]) // scale + skipped == end - start
