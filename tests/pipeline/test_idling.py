import numpy as np
import pytest

from tests.direction.scenes import SQUARE, talk, with_hiss
from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.timing import HOP_S, RATE
from voxpost.direction.stage import DirectionStage
from voxpost.pipeline import Pipeline, PipelineOptions, idling


def events_of(samples):
    pipeline = Pipeline(MicrophoneArray(SQUARE), PipelineOptions(screening=False))
    return list(pipeline.replay([samples]))


def test_most_of_a_quiet_rooms_hops_are_skipped(monkeypatch):
    skipped, skip = [], DirectionStage.skip
    monkeypatch.setattr(DirectionStage, "skip", lambda *both: skipped.append(skip(*both)))
    assert events_of(with_hiss(np.zeros((6 * RATE, 4)))) == []
    assert len(skipped) > 0.7 * (6 / HOP_S - idling.QUIET_HOPS - 1)


@pytest.mark.native
@pytest.mark.parametrize("start_s", [3.0, 3.1, 3.2, 3.3])
@pytest.mark.parametrize("level", [1, 0.02])
def test_a_talker_in_a_quiet_room_is_found_as_soon_as_without_it(monkeypatch, start_s, level):
    samples = with_hiss(level * talk(70, start_s=start_s))
    found = events_of(samples)[0]
    monkeypatch.setattr(idling, "QUIET_HOPS", np.inf)
    wanted = events_of(samples)[0]
    assert found.time_s <= wanted.time_s + 2.5 * HOP_S * (level < 1)
    assert found.bearing.azimuth_deg == pytest.approx(wanted.bearing.azimuth_deg, abs=3)


def test_a_microphone_that_dies_in_a_quiet_room_is_reported_on_time():
    samples = with_hiss(np.zeros((4 * RATE, 4)))
    samples[3 * RATE :, 2] = 0
    (event,) = events_of(samples)
    assert (event.microphone, event.fault) == (2, "dead")
    assert event.time_s < 3.7
