import numpy as np
import pytest

from tests.voice import sounds
from voxpost.base.timing import RATE
from voxpost_tools.studies.gsts import baselines, learners


def test_the_bayesian_network_uses_what_naive_bayes_cannot(rng):
    ill, first = rng.random(400) < 0.5, rng.standard_normal(400)
    rows = np.c_[first, np.where(ill, first, -first) + rng.normal(0, 0.1, 400)]
    assert np.mean(learners.bayesian_network(rows[:300], ill[:300], rows[300:]) == ill[300:]) > 0.9


def test_the_correlation_dimension_tells_a_cycle_from_noise():
    assert baselines.nonlinear(sounds.tone(137.3))[1] == pytest.approx(1, abs=0.25)
    assert baselines.nonlinear(sounds.hiss(RATE, 0))[1] > 3
