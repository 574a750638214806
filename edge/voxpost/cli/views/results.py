"""Stored results in words."""

from collections.abc import Iterable, Iterator

from voxpost.cli.console import printable
from voxpost.cli.views.terminal import BOLD, VERDICT_STYLES, counted, labelled, paint
from voxpost.store.queries import VERDICTS, Record, counted_takes, local_minute
from voxpost.store.subjects import SEX_NAMES

COLUMN = 13
ROW = "{:>6}  {:<17}  {}  {:>11}  {:>6}  {}\n"
STATES = {"open": "not finished", "interrupted": "ended early"}
MEASURES = {
    "pitch_hz": "pitch {:.0f} Hz",
    "cpps_db": "CPPS {:.1f} dB",
    "hnr_db": "HNR {:.1f} dB",
    "jitter_percent": "jitter {:.2f}%",
    "shimmer_percent": "shimmer {:.1f}%",
}


def result_table(results: Iterable[Record]) -> Iterator[str]:
    """The lines of a listing, each with its end."""
    cells = {
        name: paint(f"{name or '-':<8}", VERDICT_STYLES.get(name or ""))
        for name in (*VERDICTS, None)
    }
    clocks_set = True
    yield ROW.format("result", "time", "verdict ", "probability", "vowels", "subject")
    for result in results:
        clocks_set &= result["clock_set"]
        yield ROW.format(
            result["id"],
            local_minute(result) + "?" * (not result["clock_set"]),
            cells[result["verdict"]],
            "-" if result["probability"] is None else f"{result['probability']:.2f}",
            result["vowels"],
            printable(result["subject"] or "-"),
        )
    if not clocks_set:
        yield "? the device's clock was not set, so this time may be wrong\n"


def whose_and_when(result: Record) -> str:
    return f"{result['id']}: {result['subject'] or 'no subject'}, {local_minute(result)}"


def result_line(result: Record) -> str:
    """A result in a few words."""
    parts = (whose_and_when(result), result["verdict"], STATES.get(result["state"]))
    return ", ".join(filter(None, parts))


def result_page(result: Record) -> str:
    """A result from `load_result`, with its takes."""
    verdict = result["verdict"]
    doubt = "" if result["clock_set"] else " (clock not set)"
    heading = (f"{result['id']}, {local_minute(result)}{doubt}", STATES.get(result["state"]))
    lines = [
        ("Result", ", ".join(filter(None, heading)), None),
        ("Subject", _person(result), None),
        ("Notes", result["notes"], None),
        ("Verdict", (verdict or "none").upper(), VERDICT_STYLES.get(verdict, BOLD)),
        ("", result["reason"] or "No vowel was recorded.", None),
        ("Probability", _probability(result), None),
        ("Measures", _measures(result), None),
        *((f"Take {take['number']}", _take_line(take), None) for take in result["takes"]),
    ]
    return "\n".join(labelled(label, text, COLUMN, style) for label, text, style in lines if text)


def take_quality(take: Record) -> str:
    over_room = "" if take["snr_db"] is None else f", {take['snr_db']:.0f} dB above the room"
    return f"{take['duration_s']:.1f} s{over_room}"


def _person(result: Record) -> str:
    age = None if result["age_years"] is None else f"aged {result['age_years']:g}"
    sex = SEX_NAMES.get(result["sex"])
    return ", ".join(filter(None, (result["subject"] or "none", age, sex)))


def _probability(result: Record) -> str | None:
    if result["probability"] is None:
        return None
    each = [take["probability"] for take in counted_takes(result)]
    source = counted(len(each), "vowel")
    if len(each) > 1:
        source = f"median of {source}, {min(each):.2f} to {max(each):.2f}"
    typical, refer = result["thresholds"]
    scale = f"typical under {typical:.2f}, refer from {refer:.2f}"
    return f"{result['probability']:.2f} ({source}); {scale}"


def _measures(result: Record) -> str:
    known = {key: layout for key, layout in MEASURES.items() if result[key] is not None}
    return ", ".join(layout.format(result[key]) for key, layout in known.items())


def _take_line(take: Record) -> str:
    if take["discarded"]:
        return "discarded"
    if take["verdict"] == "rejected":
        return f"rejected: {take['reason']}"
    if take["probability"] is None:
        return f"{take['task']}, {take_quality(take)}"
    return f"probability {take['probability']:.2f}, {take_quality(take)}"
