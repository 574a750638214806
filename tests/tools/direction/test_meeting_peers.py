"""The blind separators are set up so that they can do their job."""

import numpy as np
import pytest

from voxpost.base.timing import RATE
from voxpost.direction.geometry import Layout
from voxpost_tools.direction.evaluation import meeting_peers, meetings
from voxpost_tools.simulation.meetings import Meeting


@pytest.mark.native
@pytest.mark.parametrize("method", [meeting_peers.aux_iva, meeting_peers.fast_mnmf2])
def test_a_mixture_with_no_echo_is_separated_with_a_voice_to_spare(method, monkeypatch):
    monkeypatch.setattr(meeting_peers, "SEPARATION_FRAME_SAMPLES", 256)
    rng, positions_m = np.random.default_rng(0), 0.05 * np.eye(3)
    syllables = np.repeat(rng.exponential(size=(2, 20)), RATE // 20, axis=1)
    alone = 0.01 * syllables * rng.normal(size=(2, RATE))
    samples = alone.T @ [[1, 0.3, -0.8], [1, -0.9, 0.4]] + 1e-3 * rng.normal(size=(RATE, 3))
    meeting = Meeting(samples, np.array([0.0, 90.0]), alone)
    answer = method(positions_m, meeting)
    assert len(answer.voices) == 3
    assert meetings.scores(answer, meeting, Layout(positions_m))["gain_db"] > 10
