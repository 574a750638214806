"""Synthetic scenes for the tests of the whole pipeline."""

from functools import cache

import numpy as np

from voxpost.audio.boards import load_board
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.selftest.fixtures import Sound
from voxpost_tools.simulation.fixtures import render

BOARD = "respeaker-4mic"
VOWEL = Sound("vowel", "vowel", 1.0, 2.5, 160)


@cache
def _rendered(sounds):
    return render(np.random.default_rng(1), load_board(BOARD).array.positions_m, sounds)


def scene(*sounds):
    return _rendered(sounds or (VOWEL,)).copy()


def new_pipeline(screen_all=True):
    return Pipeline(load_board(BOARD).array, PipelineOptions(screen_all=screen_all))


def named(name, events):
    return [event for event in events if event.name == name]
