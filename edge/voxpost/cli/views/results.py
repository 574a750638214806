"""Stored results in words."""

from collections.abc import Iterable, Iterator
from itertools import repeat

from voxpost.base.tables import Batch, map_distinct
from voxpost.cli.console import printable
from voxpost.cli.views.figures import figure_lines
from voxpost.cli.views.terminal import BOLD, VERDICT_STYLES, counted, labelled, paint
from voxpost.report import wording
from voxpost.store.changes import Comparison
from voxpost.store.queries import Record, counted_takes, local_minute, minute_of
from voxpost.store.subjects import SEX_NAMES
from voxpost.voice.protocol import SPEECH, VOWEL

COLUMN = 13
ROW = "%6s  %-17s  %s  %5s  %8s  %6s  %s%s\n"
DEVICE_WIDTH = 14
STATES = {"open": "not finished", "interrupted": "ended early"}


def result_table(batches: Iterable[Batch], *, with_devices: bool = False) -> Iterator[str]:
    """A listing, in pieces that each end a line."""
    device = _device_cell("device") if with_devices else ""
    yield ROW % ("result", "time", "verdict ", "score", "severity", "vowels", device, "subject")
    clocks_set = True
    for batch in batches:
        clocks_set &= all(batch["clock_set"])
        yield "".join(map(ROW.__mod__, _listed_rows(batch, with_devices)))
    if not clocks_set:
        yield "? the device's clock was not set, so this time may be wrong\n"


def _listed_rows(batch: Batch, with_devices: bool) -> Iterator[tuple[object, ...]]:
    minutes = map(minute_of, batch["time"], batch["started_by"])
    dated = zip(minutes, batch["clock_set"], strict=True)
    devices = zip(batch["device_name"], batch["device"], strict=True)
    return zip(
        batch["id"],
        [minute if is_set else f"{minute}?" for minute, is_set in dated],
        map_distinct(_verdict_cell, batch["verdict"]),
        ["-" if score is None else f"{score:.2f}" for score in batch["probability"]],
        ["-" if severity is None else f"{severity:.0f}" for severity in batch["severity"]],
        batch["vowels"],
        [_device_cell(name or device) for name, device in devices] if with_devices else repeat(""),
        [printable(subject or "-") for subject in batch["subject"]],
        strict=False,
    )


def _verdict_cell(verdict: str | None) -> str:
    return paint(f"{verdict or '-':<8}", VERDICT_STYLES.get(verdict or ""))


def _device_cell(name: str) -> str:
    return f"{printable(name):<{DEVICE_WIDTH - 1}} "


def whose_and_when(result: Record) -> str:
    return f"{result['id']}: {result['subject'] or 'no subject'}, {local_minute(result)}"


def result_line(result: Record) -> str:
    """A result in a few words."""
    parts = (whose_and_when(result), result["verdict"], STATES.get(result["state"]))
    return ", ".join(filter(None, parts))


def result_page(result: Record, comparison: Comparison | None = None) -> str:
    """A result from `load_result`, with its takes."""
    verdict = result["verdict"]
    doubt = "" if result["clock_set"] else " (clock not set)"
    heading = (f"{result['id']}, {local_minute(result)}{doubt}", STATES.get(result["state"]))
    lines = [
        ("Result", ", ".join(filter(None, heading)), None),
        ("Subject", _person(result), None),
        ("Symptoms", wording.symptoms_text(result), None),
        ("Notes", result["notes"], None),
        ("Verdict", (verdict or "none").upper(), VERDICT_STYLES.get(verdict, BOLD)),
        ("", result["reason"] or wording.without_takes(result), None),
        ("Change", _change(comparison), None),
        *((label, text, None) for label, text in figure_lines(result)),
        ("Score", _score(result), None),
        *((f"Take {take['number']}", _take_line(take), None) for take in result["takes"]),
    ]
    return "\n".join(labelled(label, text, COLUMN, style) for label, text, style in lines if text)


def take_quality(take: Record) -> str:
    over_room = "" if take["snr_db"] is None else f", {take['snr_db']:.0f} dB above the room"
    return f"{take['duration_s']:.1f} s{over_room}"


def _person(result: Record) -> str:
    age = wording.age_text(result)
    details = (result["subject"] or "none", age and f"aged {age}", SEX_NAMES.get(result["sex"]))
    return ", ".join(filter(None, details))


def _change(comparison: Comparison | None) -> str | None:
    if not (comparison and comparison.change):
        return None
    return f"{comparison.change.replace('_', ' ').capitalize()}. {wording.change_text(comparison)}"


def _score(result: Record) -> str | None:
    if result["probability"] is None:
        return None
    counts = {"vowel": counted_takes(result, VOWEL), "reading": counted_takes(result, SPEECH)}
    source = " and ".join(counted(len(takes), noun) for noun, takes in counts.items() if takes)
    each = [take["probability"] for take in counts["vowel"]]
    if len(each) > 1 and not counts["reading"]:
        source = f"the median of {source}, {min(each):.2f} to {max(each):.2f}"
    typical, refer = result["thresholds"]
    scale = f"typical under {typical:.2f}, refer from {refer:.2f}"
    return f"{result['probability']:.2f}, from {source}; {scale}. It is not the person's risk."


def _take_line(take: Record) -> str:
    if take["discarded"]:
        return "discarded"
    if take["verdict"] == "rejected":
        return f"{take['task']}, rejected: {take['reason']}"
    score = "" if take["probability"] is None else f" score {take['probability']:.2f},"
    return f"{take['task']},{score} {take_quality(take)}"
