"""Several talkers at once: who is found and how soon, and how well each is separated."""

import csv
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy import fft, linalg, optimize

from voxpost.audio.geometry import MicrophoneArray
from voxpost.base.arrays import Flags, Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.textfiles import read_text
from voxpost.base.timing import RATE
from voxpost.direction.geometry import Layout
from voxpost.direction.network import CLOSE_DEG
from voxpost.direction.separation.recording import RecordingSeparator
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.pipeline.events import StreamAudio, TracksSnapshot
from voxpost_tools.direction.evaluation.cases import LABELS_NAME, MAX_LABELS_BYTES, WHOLE
from voxpost_tools.direction.sounds import random_noise
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.meetings import LEAD_SAMPLES, Meeting, MeetingRoom, random_meeting
from voxpost_tools.simulation.sources import Sources

#: The talkers in each condition, and whether a machine runs.
CONDITIONS = {"one": (1, True), "two": (2, False), "two_noisy": (2, True), "three": (3, False)}
DISTORTION_TAPS = 512
#: Tracks are expected from a second after the talk begins.
TRACKED_FROM_S = LEAD_SAMPLES / RATE + 1

LazyMeeting = Callable[[], Meeting]


class Answer(NamedTuple):
    """What one method makes of a meeting. It need not give all of it."""

    azimuths_deg: Sequence[float] | None = None
    #: One for each of the azimuths, if it has those.
    voices: Sequence[Floats] | None = None
    #: At each moment that counts, the azimuths of the tracks.
    tracks_deg: Sequence[Sequence[float]] | None = None


Method = Callable[[Floats, Meeting], Answer]


def recorded_meetings(folder: Path, count: int, microphones: slice = WHOLE) -> list[LazyMeeting]:
    """The folder has a truth.csv (file, azimuths_deg), and each talker alone under truth/."""
    labels = folder / LABELS_NAME
    rows = list(csv.DictReader(read_text(labels, MAX_LABELS_BYTES).splitlines()))[:count]
    try:
        seats = {row["file"]: np.array(row["azimuths_deg"].split(), float) for row in rows}
    except (KeyError, AttributeError, ValueError) as error:
        raise VoxpostError(f"{labels}: needs the columns file and azimuths_deg") from error
    return [partial(_read, folder, *each, microphones) for each in seats.items()]


def simulated_meetings(data: Path, positions_m: Floats, kind: str, count: int) -> list[LazyMeeting]:
    """With held-out speakers and noises. `kind` names a condition."""
    sources = Sources(data, held_out=True)
    return [partial(_simulate, sources, positions_m, kind, seed) for seed in range(count)]


def whole_file(positions_m: Floats, meeting: Meeting) -> Answer:
    """As `voxpost separate` does it. Its talkers are those of `locate --all`, twins included."""
    separator = RecordingSeparator(MicrophoneArray(positions_m))
    voices: dict[int | None, Floats] = {}
    for piece in separator([meeting.samples]):
        _place(voices, meeting, *piece)
    talkers = [talker for talker in separator.talkers if talker.track in voices]
    return Answer([t.azimuth_deg for t in talkers], [voices[t.track] for t in talkers])


def live(positions_m: Floats, meeting: Meeting) -> Answer:
    """Every track of the pipeline, at its median bearing. Its stream is silent until it begins."""
    pipeline = Pipeline(MicrophoneArray(positions_m), PipelineOptions(screening=False))
    pipeline.want_streams = pipeline.want_tracks = True
    voices: dict[int | None, Floats] = {}
    paths_deg: dict[int, list[float]] = {}
    tracks_deg = []
    for event in pipeline.replay([meeting.samples]):
        if isinstance(event, StreamAudio):
            _place(voices, meeting, event.track, event.start_sample, event.samples)
            paths_deg.setdefault(event.track, []).append(event.azimuth_deg)
        elif isinstance(event, TracksSnapshot) and event.time_s >= TRACKED_FROM_S:
            tracks_deg.append([state.azimuth_deg for state in event.tracks])
    medians_deg = [float(np.median(np.unwrap(path, period=360))) for path in paths_deg.values()]
    return Answer(medians_deg, list(voices.values()), tracks_deg)


def mean_scores(
    method: Method, positions_m: Floats, meetings: Sequence[LazyMeeting]
) -> dict[str, float]:
    rows = parallel_map(partial(_scores_of, method, positions_m), meetings, "meeting")
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def scores(answer: Answer, meeting: Meeting, layout: Layout) -> dict[str, float]:
    """Those of `found`, `false`, `tracked` and `gain_db` that the answer allows."""
    figures, true_deg = dict[str, float](), meeting.azimuths_deg
    if answer.azimuths_deg is not None:
        found = _are_found(answer.azimuths_deg, true_deg, layout)
        figures |= {
            "found": float(found.mean()),
            "false": len(answer.azimuths_deg) - int(found.sum()),
        }
    if answer.tracks_deg is not None:
        moments = [_are_found(at_deg, true_deg, layout).all() for at_deg in answer.tracks_deg]
        figures["tracked"] = float(np.mean(moments))
    if answer.voices is not None:
        figures["gain_db"] = float(np.mean(_gains_db(answer, meeting, layout)))
    return figures


def sdr_db(reference: Floats, estimate: Floats) -> float:
    """BSS Eval's signal-to-distortion ratio, which forgives a filter of 512 taps."""
    size = fft.next_fast_len(len(reference) + DISTORTION_TAPS, real=True)
    spectra = fft.rfft(np.array([reference, estimate], float), size)
    own, cross = fft.irfft(spectra * spectra[0].conj(), size)[:, :DISTORTION_TAPS]
    own[0] *= 1 + 1e-9
    wanted = linalg.solve_toeplitz(own, cross) @ cross
    unwanted = np.square(estimate, dtype=float).sum() - wanted
    return float(10 * np.log10(max(wanted, 1e-20) / max(unwanted, 1e-12 * own[0])))


def _gains_db(answer: Answer, meeting: Meeting, layout: Layout) -> list[float]:
    """A talker gets the voice at the nearest bearing or, from a blind method, the best pairing."""
    before = np.array([sdr_db(alone, meeting.samples[:, 0]) for alone in meeting.alone])
    if not (voices := list(answer.voices or ())):
        return [0.0] * len(before)
    if answer.azimuths_deg is None:
        table = np.array([[sdr_db(alone, voice) for voice in voices] for alone in meeting.alone])
        return list(table[optimize.linear_sum_assignment(table, maximize=True)] - before)
    errors_deg = layout.error_deg(np.array(answer.azimuths_deg), meeting.azimuths_deg[:, None])
    pairs = zip(meeting.alone, errors_deg.argmin(axis=1), strict=True)
    return list(np.array([sdr_db(alone, voices[at]) for alone, at in pairs]) - before)


def _are_found(found_deg: Sequence[float], true_deg: Floats, layout: Layout) -> Flags:
    errors_deg = layout.error_deg(np.array(found_deg), true_deg[:, None])
    return np.asarray((errors_deg <= CLOSE_DEG).any(axis=1))


def _scores_of(method: Method, positions_m: Floats, make: LazyMeeting) -> dict[str, float]:
    meeting = make()
    return scores(method(positions_m, meeting), meeting, Layout(positions_m))


def _place(
    voices: dict[int | None, Floats], meeting: Meeting, track: int, start: int, samples: Floats
) -> None:
    if track not in voices:
        voices[track] = np.zeros(len(meeting.samples), np.float32)
    voices[track][start : start + len(samples)] = samples


def _read(folder: Path, name: str, azimuths_deg: Floats, microphones: slice) -> Meeting:
    samples, alone = (
        soundfile.read(path, dtype="float32", always_2d=True)[0]
        for path in (folder / name, folder / "truth" / name)
    )
    return Meeting(samples[:, microphones], azimuths_deg, alone.T)


def _simulate(sources: Sources, positions_m: Floats, kind: str, seed: int) -> Meeting:
    rng, (talkers, has_machine) = np.random.default_rng([8, seed]), CONDITIONS[kind]
    noise = partial(random_noise, sources) if has_machine else None
    return random_meeting(rng, MeetingRoom(rng, positions_m), sources, talkers, noise)
