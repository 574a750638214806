"""Each part of the evaluation, as a table. `count` is the number of cases in a cell."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxpost.audio.boards import board_names, load_board
from voxpost.audio.geometry import load_array
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.direction.network import CLOSE_DEG
from voxpost_tools.direction.evaluation import accuracy, cases, gain, streams, worlds
from voxpost_tools.direction.evaluation.accuracy import CONFIDENCE, OURS
from voxpost_tools.direction.evaluation.cases import CONDITIONS, Case, staged_cases
from voxpost_tools.direction.sounds import TRAINING_NOISES, WITHHELD_NOISES, load_sounds
from voxpost_tools.simulation.noises import random_noise
from voxpost_tools.tables import markdown_table

#: Four of the measured array's microphones. Seen from above they make a cross, as a HAT's do.
FOUR_MICROPHONES = [0, 1, 2, 3]
PROMPT_S = 0.5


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


def ablation(request: Request) -> str:
    """The network beside the peak of each of its input planes; then errors by confidence."""
    positions_m, folders = request.folders()
    found = [
        accuracy.our_errors(positions_m, cases.recorded_cases(f, request.count)) for f in folders
    ]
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
    cells = [
        _beside_peer(
            positions_m[FOUR_MICROPHONES],
            [
                replace(c, samples=c.samples[:, FOUR_MICROPHONES])
                for c in cases.recorded_cases(f, request.count)
            ],
        )
        for f in folders
    ]
    return markdown_table(
        ["Voxpost (best peer)", *(f.name for f in folders)], [["four microphones", *cells]]
    )


def boards(request: Request) -> str:
    """Each shipped geometry in simulated rooms, beside the best peer."""
    rows, seen = [], set()
    for board in map(load_board, board_names()):
        positions_m = board.array.positions_m
        if positions_m.tobytes() not in seen:
            seen.add(positions_m.tobytes())
            world = worlds.simulated_world(request.data, positions_m)
            each = (list(staged_cases(world, c, request.count)) for c in CONDITIONS.values())
            rows.append([board.name, *(_beside_peer(positions_m, staged) for staged in each)])
    return markdown_table(["Voxpost (best peer)", *CONDITIONS], rows)


def noises(request: Request) -> str:
    """Noises that the models heard beside those withheld from them, in the measured room."""
    heard = worlds.measured_world(request.data, TRAINING_NOISES)
    kinds = {
        "heard in training": heard,
        "withheld": worlds.measured_world(request.data, WITHHELD_NOISES),
        "synthetic": replace(heard, noise=random_noise),
    }
    rows = []
    for name, world in kinds.items():
        staged = (staged_cases(world, CONDITIONS[c], request.count) for c in ("noisy", "harsh"))
        means = [f"{accuracy.our_errors(world.positions_m, c)[OURS].mean():.1f}" for c in staged]
        located = f"{streams.machines_located(world, request.count)} of {request.count}"
        rows.append([name, *means, streams.machine_events(world, 10), located])
    alone = ("events in 10 minutes alone", f"{streams.CLIP_S} s clips located")
    return markdown_table(("noises", "noisy, degrees", "harsh, degrees", *alone), rows)


def abrupt(request: Request) -> str:
    """Recordings that hold only the half second of voice, in the measured room."""
    talk = worlds.measured_world(request.data, WITHHELD_NOISES)
    vowels = load_sounds(request.data, True).vowels

    def vowel(rng: np.random.Generator, samples: int) -> Floats:
        return np.pad(vowels[rng.integers(len(vowels))], (0, samples))[:samples]

    rows = []
    for name, world in (("talk", talk), ("a held vowel", replace(talk, speech=vowel))):
        staged = (staged_cases(world, c, request.count) for c in CONDITIONS.values())
        cut = ((Case(c.samples[cases.TALK], c.azimuth_deg) for c in each) for each in staged)
        means = (accuracy.our_errors(world.positions_m, each)[OURS].mean() for each in cut)
        rows.append([name, *(f"{mean:.1f}" for mean in means)])
    return markdown_table(["mean error, degrees", *CONDITIONS], rows)


def stream(request: Request) -> str:
    """How soon talkers are found, and how well held vowels are, in the measured room."""
    world = worlds.measured_world(request.data, ())
    first, second = streams.finding_times_s(world, request.count, pause_s=0.2).T
    turns = {
        "first talker": first,
        "second, after a pause of 0.2 s": second,
        "second, with no pause": streams.finding_times_s(world, request.count, pause_s=0)[:, 1],
    }
    rows = [
        (name, f"{np.median(waits):.2f}", f"{np.mean(waits <= PROMPT_S):.0%}")
        for name, waits in turns.items()
    ]
    errors = streams.vowel_errors_deg(
        world, load_sounds(request.data, True).vowels[: request.count]
    )
    return (
        f"{markdown_table(('found', 'median wait, s', f'within {PROMPT_S} s'), rows)}\n\n"
        f"Of {len(errors)} held vowels, {np.sum(errors <= CLOSE_DEG)} had every event within "
        f"{CLOSE_DEG:g} degrees and {np.sum(np.isinf(errors))} had no event."
    )


def beam(request: Request) -> str:
    """SNR gain in dB over one microphone: delay-and-sum / the streaming beam."""
    places = {
        name: worlds.simulated_world(request.data, load_board(name).array.positions_m)
        for name in ("respeaker-2mic-v1", "respeaker-4mic", "respeaker-6mic")
    } | {"measured room, 7 microphones": worlds.measured_world(request.data, WITHHELD_NOISES)}
    conditions, rows = ("hiss", "noisy", "harsh"), []
    for name, world in places.items():
        staged = (staged_cases(world, CONDITIONS[c], request.count) for c in conditions)
        gains = (gain.beam_gains_db(world.positions_m, each) for each in staged)
        rows.append([name, *("{:.1f} / {:.1f}".format(*pair) for pair in gains)])
    return markdown_table(("delay-and-sum / streaming beam, dB", *conditions), rows)


def _beside_peer(positions_m: Floats, staged: list[Case]) -> str:
    ours = accuracy.our_errors(positions_m, staged)[OURS].mean()
    return f"{ours:.1f} ({accuracy.best_peer(positions_m, staged)[1]:.1f})"


PARTS: dict[str, Callable[[Request], str]] = {
    part.__name__: part for part in (ablation, subset, boards, noises, abrupt, stream, beam)
}
