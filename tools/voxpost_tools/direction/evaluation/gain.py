"""What the beams gain in SNR, when aimed as the stage would aim them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from voxpost.audio.hops import whole_hops
from voxpost.base.arrays import Array, Floats, decibels
from voxpost.direction.beam import BEAM_DELAY_SAMPLES, StreamingBeam, delay_and_sum, mvdr_weights
from voxpost.direction.estimator import DirectionModels, DoaEstimator
from voxpost.direction.geometry import leads_s
from voxpost_tools.direction.evaluation.cases import TALK, LazyCase
from voxpost_tools.parallel import parallel_map


def beam_gains_db(positions_m: Floats, cases: Sequence[LazyCase]) -> Floats:
    """The mean gain over microphone 0 of delay-and-sum, then of the streaming beam."""
    gains = parallel_map(partial(_gains_db, positions_m), cases, "case")
    return np.asarray(np.nanmean(gains, axis=0))


def _gains_db(positions_m: Floats, make_case: LazyCase) -> Floats:
    """NaN if the stage finds no talker to aim at."""
    case, estimator = make_case(), DoaEstimator(positions_m, DirectionModels())
    hops = whole_hops([case.samples], len(positions_m))
    windows = [window for hop in hops if (window := estimator.process(hop, hold=False))]
    if not windows or not estimator.front_end or case.talker is None:
        return np.full(2, np.nan)
    aim, mismatch = windows[-1].estimate[:2], estimator.front_end.mismatch.response
    inverse = estimator.noise_tracker.background.model.inverse
    weights = mvdr_weights(leads_s(positions_m, *aim), mismatch, inverse)
    talker_db, noise_db = (
        decibels([output[TALK].var() for output in _outputs(part, positions_m, aim, weights)])
        for part in (case.talker, case.samples - case.talker)
    )
    snr_db = talker_db - noise_db
    return np.asarray(snr_db[1:] - snr_db[0])


def _outputs(
    samples: Floats, positions_m: Floats, aim: tuple[float, float], weights: Array
) -> list[Floats]:
    count = len(positions_m)
    beam = StreamingBeam(count)
    beam.aim(np.arange(count), weights)
    hops = whole_hops([samples, np.zeros((BEAM_DELAY_SAMPLES, count), np.float32)], count)
    streamed = np.concatenate([beam.process(hop) for hop in hops])[BEAM_DELAY_SAMPLES:]
    return [samples[:, 0], delay_and_sum(samples, positions_m, *aim), streamed]
