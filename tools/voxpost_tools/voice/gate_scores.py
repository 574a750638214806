"""What the finder and the gate make of sounds that no model was trained on, end to end."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from voxpost.audio.boards import load_board
from voxpost.audio.files import read_mono
from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.inference.model import Model
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.pipeline.events import ScreeningEvent
from voxpost.voice.protocol import SPEECH, VOWEL
from voxpost.voice.recording import screen_blocks
from voxpost.voice.screener import Screener
from voxpost.voice.screening import Screening
from voxpost_tools.corpus import Recording
from voxpost_tools.parallel import parallel_map
from voxpost_tools.simulation.draws import Source, seeded
from voxpost_tools.simulation.editing import with_vibrato
from voxpost_tools.simulation.scenes import in_room
from voxpost_tools.tables import markdown_table
from voxpost_tools.voice import gate_trials
from voxpost_tools.voice.conditions import BOOTH, NEAR
from voxpost_tools.voice.gate_trials import INTRUDERS, Intruders
from voxpost_tools.voice.held_sounds import held_part, letter

Item = TypeVar("Item")
ITEMS_A_TASK = 32  # the models take as long to load as a vowel to screen
SEVERE_GRADE = 2
PIECE_SAMPLES = round(0.4 * RATE)
VIBRATO_HZ, VIBRATO_CENTS = 5.5, 50
SOUNDS_A_KIND = 200


def screened(
    job: Callable[[Screener, Item], Any], items: Sequence[Item], gate: Path | None = None
) -> list[Any]:
    """`job`'s result for each item. `gate` stands in for the shipped one."""
    batches = [items[k : k + ITEMS_A_TASK] for k in range(0, len(items), ITEMS_A_TASK)]
    return list(chain(*parallel_map(partial(_batch, job, gate), batches, "batch")))


def as_recorded(screener: Screener, path: Path, task: str = VOWEL) -> Screening:
    return screen_blocks(screener, [read_mono(path)], task=task)


def vowel_table(rows: Sequence[Recording], results: Sequence[Screening]) -> str:
    """Of vowels as they were recorded."""
    groups: dict[str, list[Screening]] = {}
    for row, result in zip(rows, results, strict=True):
        name = f"/{letter(row)}/, {'PVQD' if 'grbas_grade' in row.columns else 'SVD'}"
        groups.setdefault(name, []).append(result)
        if letter(row) == "a" and float(row.columns.get("grbas_grade") or 0) >= SEVERE_GRADE:
            groups.setdefault(f"{name}, grade {SEVERE_GRADE} and more", []).append(result)
    table = [
        [name, len(group), _share(r.verdict == "rejected" for r in group), _causes(group)]
        for name, group in sorted(groups.items())
    ]
    return markdown_table(["", "recordings", "rejected", "causes"], table)


def intrusion_table(paths: Sequence[Path], intruders: Intruders, task: str = VOWEL) -> str:
    """Of the voices that are `typical` in the same scene without the intruder."""
    results, rows = screened(partial(_intruded, intruders, task), paths), []
    for k, where in enumerate(("one microphone", "the array")[: len(results[0])]):
        typical = [result[k][1:] for result in results if result[k][0].verdict == "typical"]
        for name, group in zip(INTRUDERS, zip(*typical, strict=True), strict=False):
            shares = (_share(r.verdict == told for r in group) for told in ("refer", "rejected"))
            rows.append([f"{name}, {where}", len(group), *shares, _causes(group)])
    return markdown_table([f"{task}, with", "voices", "told `refer`", "rejected", "causes"], rows)


def no_voice_table(recorded: dict[str, Sequence[Path]], synthetic: dict[str, Source]) -> str:
    results = {name: screened(_recorded_sound, paths) for name, paths in recorded.items()}
    for name, source in synthetic.items():
        results[name] = screened(partial(_synthetic_sound, source), range(SOUNDS_A_KIND))
    rows = [
        [
            name,
            len(pairs),
            *(_share(r.verdict != "rejected" for r in x) for x in zip(*pairs, strict=True)),
        ]
        for name, pairs in results.items()
    ]
    return markdown_table(["no voice", "sounds", "verdict as a vowel", "verdict as speech"], rows)


def sung_and_short_table(paths: Sequence[Path]) -> str:
    whole, sung, *pieces = zip(*screened(_sung_and_short, paths), strict=True)
    groups = {
        "as recorded": whole,
        f"with a vibrato of {VIBRATO_CENTS} cents": sung,
        f"in pieces of {PIECE_SAMPLES / RATE} s": list(chain(*pieces)),
    }
    rows = [
        [name, *(_share(r.verdict == told for r in group) for told in ("refer", "unsure")),
         _share(r.waver_hz is not None for r in group)]
        for name, group in groups.items()
    ]  # fmt: skip
    return markdown_table(
        [f"{len(whole)} healthy voices", "`refer`", "`unsure`", "waver found"], rows
    )


def _batch(
    job: Callable[[Screener, Item], Any], gate: Path | None, items: Sequence[Item]
) -> list[Any]:
    screener = Screener()
    if gate:
        screener.gate_model = Model(gate)
    return [job(screener, item) for item in items]


def _intruded(
    intruders: Intruders, task: str, screener: Screener, path: Path
) -> list[list[Screening]]:
    """Alone and with each intruder: by one microphone and, for a vowel, by the pipeline."""
    scene = gate_trials.scene(seeded(path, "intrusion"), path, intruders, task)
    clips = [scene.alone, *scene.intruded]
    results = [[screen_blocks(screener, [clip[:, 0].copy()], task=task) for clip in clips]]
    return [*results, [_by_array(screener, x) for x in clips]] if task == VOWEL else results


def _by_array(screener: Screener, clip: Floats) -> Screening:
    pipeline = Pipeline(load_board(gate_trials.BOARD).array, PipelineOptions(screen_all=True))
    takes = [e.screening for e in pipeline.replay([clip]) if isinstance(e, ScreeningEvent)]
    return screener.combine(takes or [Screening.because("noise")])


def _recorded_sound(screener: Screener, path: Path) -> list[Screening]:
    return [as_recorded(screener, path, task) for task in (VOWEL, SPEECH)]


def _synthetic_sound(source: Source, screener: Screener, seed: int) -> list[Screening]:
    rng = np.random.default_rng([seed, 2])  # training has other seeds
    samples = in_room(rng, source(rng, 3 * RATE), (BOOTH, NEAR)[seed % 2], ()).samples
    return [screen_blocks(screener, [samples], task=task) for task in (VOWEL, SPEECH)]


def _sung_and_short(screener: Screener, path: Path) -> list[Screening]:
    voice = 0.05 * held_part(path)
    pieces = voice[RATE // 20 :][:PIECE_SAMPLES], voice[: -RATE // 20][-PIECE_SAMPLES:]
    sounds = voice, with_vibrato(voice, VIBRATO_HZ, VIBRATO_CENTS), *pieces
    return [screen_blocks(screener, [sound]) for sound in sounds]


def _share(flags: Iterable[bool]) -> str:
    return f"{np.mean(list(flags)):.1%}"


def _causes(results: Iterable[Screening]) -> str:
    counts = Counter(result.cause for result in results if result.verdict == "rejected")
    return ", ".join(f"`{cause}` {count}" for cause, count in counts.most_common())
