"""What the beams gain in SNR, when aimed as the stage would aim them."""

from collections.abc import Iterable

import numpy as np

from voxpost.audio.hops import whole_hops
from voxpost.base.arrays import Array, Floats, decibels
from voxpost.direction.beam import BEAM_DELAY_SAMPLES, StreamingBeam, delay_and_sum, mvdr_weights
from voxpost.direction.estimator import DirectionModels, DoaEstimator
from voxpost.direction.geometry import leads_s
from voxpost_tools.direction.evaluation.cases import TALK, Case


def beam_gains_db(positions_m: Floats, cases: Iterable[Case]) -> Floats:
    """The mean gain over microphone 0 of delay-and-sum, then of the streaming beam."""
    models, gains = DirectionModels(), []
    for case in cases:
        estimator = DoaEstimator(positions_m, models)
        hops = whole_hops([case.samples], len(positions_m))
        sightings = [seen for hop in hops if (seen := estimator.process(hop, hold=False))]
        if not sightings or not estimator.front_end or case.talker is None:
            continue
        aim = sightings[-1].estimate[:2]
        room = (
            estimator.front_end.mismatch.response,
            estimator.noise_tracker.background.model.inverse,
        )
        weights = mvdr_weights(leads_s(positions_m, *aim), *room)
        talker_db, noise_db = (
            decibels([heard[TALK].var() for heard in _outputs(part, positions_m, aim, weights)])
            for part in (case.talker, case.samples - case.talker)
        )
        snr_db = talker_db - noise_db
        gains.append(snr_db[1:] - snr_db[0])
    return np.asarray(np.mean(gains, axis=0))


def _outputs(
    samples: Floats, positions_m: Floats, aim: tuple[float, float], weights: Array
) -> list[Floats]:
    count = len(positions_m)
    beam = StreamingBeam(count)
    beam.aim(np.arange(count), weights)
    hops = whole_hops([samples, np.zeros((BEAM_DELAY_SAMPLES, count), np.float32)], count)
    streamed = np.concatenate([beam.process(hop) for hop in hops])[BEAM_DELAY_SAMPLES:]
    return [samples[:, 0], delay_and_sum(samples, positions_m, *aim), streamed]
