"""Each part of the evaluation, as a table. `count` is the number of cases in a cell."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from voxpost.audio.boards import board_names, load_board
from voxpost.audio.geometry import load_array
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.direction.network import CLOSE_DEG
from voxpost_tools.direction.evaluation import accuracy, cases, gain, streams
from voxpost_tools.direction.evaluation.accuracy import CONFIDENCE, OURS, our_errors
from voxpost_tools.direction.evaluation.cases import CONDITIONS, WHOLE, LazyCase, simulated_cases
from voxpost_tools.direction.evaluation.meeting_peers import PEERS
from voxpost_tools.direction.evaluation.meetings import (
    LazyMeeting,
    Method,
    live,
    mean_scores,
    recorded_meetings,
    simulated_meetings,
    whole_file,
)
from voxpost_tools.direction.evaluation.setups import Setup, measured_setup, simulated_setup
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import Random, choose
from voxpost_tools.simulation.noises import random_noise
from voxpost_tools.simulation.sources import Sources, load_voice
from voxpost_tools.tables import grid_table, markdown_table, pair

#: Four of the measured array's microphones. Seen from above they make a cross, as a HAT's do.
FOUR_MICROPHONES = slice(4)
PROMPT_S = 0.5
OUR_METHODS: dict[str, Method] = {"live": live, "whole file": whole_file}
SEVERAL = ("two", "three")
MEETING_SCORES = {
    "found": ("talkers found", ".1%"),
    "false": ("false talkers a scene", ".2f"),
    "tracked": ("time with all tracked", ".1%"),
    "gain_db": ("gain in SDR, dB", ".1f"),
}

Cell = Callable[[Floats, list[LazyCase]], str]


@dataclass(frozen=True)
class Request:
    data: Path
    scenes: Path | None
    count: int

    def folders(self) -> tuple[Floats, list[Path]]:
        if not self.scenes:
            raise VoxpostError("this part needs a folder of scenes: give --scenes")
        array = load_array(self.scenes / cases.ARRAY_NAME)
        return array.positions_m, cases.condition_folders(self.scenes)

    def cells(
        self, setups: dict[str, Setup], conditions: Iterable[str], cell: Cell, span: slice = WHOLE
    ) -> dict[str, list[str]]:
        """A row for each setup, with a cell for each condition."""
        return {
            name: [cell(s.positions_m, simulated_cases(s, c, self.count, span)) for c in conditions]
            for name, s in setups.items()
        }


def ablation(request: Request) -> str:
    """The network beside the peak of each of its input planes; then errors by confidence."""
    positions_m, folders = request.folders()
    found = [our_errors(positions_m, cases.recorded_cases(f, request.count)) for f in folders]
    rows = []
    for name in (name for name in found[0] if name != CONFIDENCE):
        means = [errors[name].mean() for errors in found]
        rows.append([name, *(f"{mean:.2f}" for mean in (*means, np.mean(means)))])
    rows.append(["no answer", *(f"{np.mean(e[CONFIDENCE] == 0):.1%}" for e in found), ""])
    header = ["mean error, degrees", *(folder.name for folder in folders), "mean"]
    pooled = (np.concatenate([errors[name] for errors in found]) for name in (CONFIDENCE, OURS))
    return f"{markdown_table(header, rows)}\n\n{accuracy.confidence_table(*pooled)}"


def subset(request: Request) -> str:
    """The same scenes through four of their microphones, beside the best peer."""
    positions_m, folders = request.folders()
    each = (cases.recorded_cases(folder, request.count, FOUR_MICROPHONES) for folder in folders)
    row = ["four microphones", *(_beside_peer(positions_m[FOUR_MICROPHONES], c) for c in each)]
    return markdown_table(["Voxpost (best peer)", *(folder.name for folder in folders)], [row])


def boards(request: Request) -> str:
    """Each shipped geometry in simulated rooms, beside the best peer."""
    setups = {name: simulated_setup(request.data, at) for name, at in _geometries().items()}
    rows = request.cells(setups, CONDITIONS, _beside_peer)
    return grid_table(["Voxpost (best peer)", *CONDITIONS], rows)


def noises(request: Request) -> str:
    """Training noises beside held-out ones, in the measured room."""
    training = list(Sources(request.data).noises(with_speech=False).values())
    setups = {
        "training": measured_setup(request.data, training),
        "held out": measured_setup(request.data),
        "synthetic": measured_setup(request.data)._replace(noise=random_noise),
    }
    rows = request.cells(setups, ("noisy", "harsh"), _mean_error)
    events = parallel_map(partial(streams.machine_events, minutes=10), [*setups.values()], "stream")
    for (name, setup), count in zip(setups.items(), events, strict=True):
        located = f"{streams.machines_located(setup, request.count)} of {request.count}"
        rows[name] += [str(count), located]
    alone = ("events in 10 minutes alone", f"{streams.CLIP_S} s clips located")
    return grid_table(("noises", "noisy, degrees", "harsh, degrees", *alone), rows)


def abrupt(request: Request) -> str:
    """Recordings that hold only the half second of voice, in the measured room."""
    talk, held_out = measured_setup(request.data), Sources(request.data, held_out=True)

    def vowel(rng: Random, samples: int) -> Floats:
        return np.pad(load_voice(choose(rng, held_out.vowels()).path), (0, samples))[:samples]

    setups = {"talk": talk, "a held vowel": talk._replace(speech=vowel)}
    rows = request.cells(setups, CONDITIONS, _mean_error, cases.TALK)
    return grid_table(["mean error, degrees", *CONDITIONS], rows)


def stream(request: Request) -> str:
    """How soon talkers are found, and how well held vowels are, in the measured room."""
    setup = measured_setup(request.data)
    first, second = streams.finding_times_s(setup, request.count, pause_s=0.2).T
    turns = {
        "first talker": first,
        "second, after a pause of 0.2 s": second,
        "second, with no pause": streams.finding_times_s(setup, request.count, pause_s=0)[:, 1],
    }
    rows = [
        (name, f"{np.median(waits):.2f}", f"{np.mean(waits <= PROMPT_S):.0%}")
        for name, waits in turns.items()
    ]
    errors = streams.vowel_errors_deg(setup, request.data, request.count)
    return (
        f"{markdown_table(('found', 'median wait, s', f'within {PROMPT_S} s'), rows)}\n\n"
        f"Of {len(errors)} held vowels, {np.sum(errors <= CLOSE_DEG)} had every event within "
        f"{CLOSE_DEG:g} degrees and {np.sum(np.isinf(errors))} had no event."
    )


def beam(request: Request) -> str:
    """SNR gain in dB over one microphone: delay-and-sum / the streaming beam."""
    setups = {
        name: simulated_setup(request.data, load_board(name).array.positions_m)
        for name in ("respeaker-2mic-v1", "respeaker-4mic", "respeaker-6mic")
    } | {"measured room, 7 microphones": measured_setup(request.data)}
    conditions = ("hiss", "noisy", "harsh")
    rows = request.cells(setups, conditions, lambda *each: pair(gain.beam_gains_db(*each)))
    return grid_table(("delay-and-sum / streaming beam, dB", *conditions), rows)


def _mean_error(positions_m: Floats, shared: list[LazyCase]) -> str:
    return f"{our_errors(positions_m, shared)[OURS].mean():.1f}"


def meetings(request: Request) -> str:
    """Several talkers at once, on the whole array."""
    return _meetings_table(request, OUR_METHODS)


def meeting_subset(request: Request) -> str:
    return _meetings_table(request, OUR_METHODS, FOUR_MICROPHONES)


def meeting_peers(request: Request) -> str:
    return _meetings_table(request, PEERS)


def meeting_boards(request: Request) -> str:
    """Each shipped geometry in simulated rooms: two talkers, and three."""
    rows: dict[str, list[str]] = {}
    for name, positions_m in _geometries().items():
        kinds = [simulated_meetings(request.data, positions_m, k, request.count) for k in SEVERAL]
        rows |= _meeting_rows({f"{name}, live": live}, positions_m, kinds)
    return grid_table(["", *SEVERAL], rows)


def _meetings_table(
    request: Request, methods: dict[str, Method], microphones: slice = WHOLE
) -> str:
    positions_m, folders = request.folders()
    kinds = [recorded_meetings(folder, request.count, microphones) for folder in folders]
    rows = _meeting_rows(methods, positions_m[microphones], kinds)
    return grid_table(["", *(folder.name for folder in folders)], rows)


def _meeting_rows(
    methods: dict[str, Method], positions_m: Floats, kinds: list[list[LazyMeeting]]
) -> dict[str, list[str]]:
    rows: dict[str, list[str]] = {}
    for name, method in methods.items():
        found = [mean_scores(method, positions_m, kind) for kind in kinds]
        for key in found[0]:
            label, style = MEETING_SCORES[key]
            rows[f"{name}: {label}"] = [format(scores[key], style) for scores in found]
    return rows


def _geometries() -> dict[str, Floats]:
    """By the first board that has each."""
    found: dict[str, Floats] = {}
    for board in map(load_board, board_names()):
        if not any(np.array_equal(board.array.positions_m, each) for each in found.values()):
            found[board.name] = board.array.positions_m
    return found


def _beside_peer(positions_m: Floats, shared: list[LazyCase]) -> str:
    return f"{_mean_error(positions_m, shared)} ({accuracy.best_peer(positions_m, shared)[1]:.1f})"


PARTS: dict[str, Callable[[Request], str]] = {
    part.__name__.replace("_", "-"): part
    for part in (
        *(ablation, subset, boards, noises, abrupt, stream, beam),
        *(meetings, meeting_subset, meeting_peers, meeting_boards),
    )
}
