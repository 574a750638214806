import numpy as np
import pytest

from voxpost_tools.studies.direction import baselines, room


@pytest.fixture(scope="module")
def anechoic():
    return room.paper_room(rho=0, step_deg=40, order=0)


def clip(paper, angle, rng, snr_db=30):
    speech = rng.normal(size=room.LEAD_SAMPLES + room.CLIP_SAMPLES)
    return room.record(rng, speech, paper[angle], snr_db)


@pytest.mark.parametrize("true_deg", [30, 70, 110, 150])
def test_the_classical_methods_are_exact_without_echo(anechoic, rng, true_deg):
    samples = clip(anechoic, true_deg, rng)
    assert baselines.music(samples) == pytest.approx(true_deg, abs=0.3)
    gcc = room.weighted_sum(room.gcc_phat(samples), 0)
    assert baselines.least_squares_tdoa(gcc) == pytest.approx(true_deg, abs=0.3)


def test_imperfection_misleads_a_method_that_trusts_the_drawing(rng):
    faulty = room.paper_room(rho=1, step_deg=40, order=0)
    assert abs(baselines.music(clip(faulty, 30, rng)) - 30) > 1


def test_a_large_alpha_mutes_a_silent_frame(anechoic, rng):
    speech, silence = (room.gcc_phat(clip(anechoic, 70, rng, snr_db))[0] for snr_db in (30, -40))
    frames = np.stack([speech, silence])
    np.testing.assert_allclose(room.weighted_sum(frames, 0), frames.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(room.weighted_sum(frames, 8), speech, atol=1e-3)
