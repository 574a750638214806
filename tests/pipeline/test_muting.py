import numpy as np
import pytest

from voxpost.pipeline.events import BeamAudio
from voxpost.pipeline.muting import MOST_HELD_HOPS, BeamMuter


@pytest.mark.parametrize(
    ("marks", "heard"),
    [
        ("..x..", "11011"),
        (".??.", "1111"),
        (".??x.", "10001"),
        (".??", "100"),
        ("?" * (MOST_HELD_HOPS + 2) + ".", "00" + "1" * (MOST_HELD_HOPS + 1)),
    ],
)
def test_only_what_is_known_to_be_admitted_is_heard(marks, heard):
    muter, hops = BeamMuter(), []
    for number, mark in enumerate(marks):
        hops += muter.process(BeamAudio(number, np.ones(4), True, mark == "x", mark == "?"))
    hops += muter.flush()
    assert [hop.time_s for hop in hops] == list(range(len(marks)))
    assert "".join(f"{hop.samples.max():.0f}" for hop in hops) == heard
