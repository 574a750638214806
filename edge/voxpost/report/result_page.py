"""One result on one sheet, for a clinician."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from voxpost.audio.files import read_mono
from voxpost.base.errors import VoxpostError
from voxpost.inference.model import model_hash
from voxpost.report import charts
from voxpost.report.markup import Markup, document, facts, joined, section, table, tag
from voxpost.report.spectrogram import spectrogram
from voxpost.settings.paths import vowels_folder
from voxpost.store.queries import Record, counted_takes, local_minute
from voxpost.store.subjects import SEX_NAMES
from voxpost.voice.screener import Screener

TREND_RESULTS = 12
HEADLINES = {
    "refer": "Refer to a voice specialist",
    "typical": "The voice sounds typical",
    "unsure": "Cannot tell",
    "rejected": "No usable recording",
}


class Measure(NamedTuple):
    name: str
    meaning: str
    unit: str
    digits: int
    #: The sides of the healthy range that go with a disorder.
    worrying: tuple[str, ...]

    def text(self, *values: float) -> str:
        return " to ".join(f"{value:.{self.digits}f}" for value in values)


MEASURES = {
    "cpps_db": Measure("CPPS", "clarity of the voice", " dB", 1, ("low",)),
    "hnr_db": Measure("HNR", "harmonics over noise", " dB", 1, ("low",)),
    "jitter_percent": Measure("Jitter", "unsteady pitch", "%", 2, ("high",)),
    "shimmer_percent": Measure("Shimmer", "unsteady loudness", "%", 1, ("high",)),
    "pitch_hz": Measure("Pitch", "fundamental frequency", " Hz", 0, ("low", "high")),
}
QUALITY = {
    "probability": ("Probability", "{:.2f}"),
    "duration_s": ("Length", "{:.1f} s"),
    "snr_db": ("Above the room", "{:.0f} dB"),
    "decay_db": ("Echo falls by", "{:.0f} dB"),
    "clipped_share": ("Clipped", "{:.1%}"),
    "azimuth_deg": ("Bearing", "{:.0f}°"),
}


def result_page(result: Record, history: list[Record], screener: Screener, site: str | None) -> str:
    """`result` is from `load_result`; `history` is all of its subject's results, oldest first."""
    takes = counted_takes(result)
    body = [_person(result), _verdict(result, takes)]
    if result["cause"] == "child":
        body += [_childs_measures(result), tag("div.row", _spectrogram(result, takes), tag("div"))]
    elif takes:
        body += [_measures(result, takes, screener), _gsts(result, takes, screener)]
        body += [tag("div.row", _spectrogram(result, takes), _trend(result, history))]
    body.append(_quality(result, takes))
    origin = (
        f"Voxpost {result['voxpost_version']} on a {result['board']} board, with the model "
        f"{result['voice_model']}."
    )
    return document("Voice screening report", site, body, origin)


def _person(result: Record) -> Markup:
    doubt = "" if result["clock_set"] else " (clock not set)"
    pairs = {
        "Subject": result["subject"] or "not given",
        "Age": "not given" if result["age_years"] is None else f"{result['age_years']:g}",
        "Sex": SEX_NAMES.get(result["sex"], "not given"),
        "Recorded": local_minute(result) + doubt,
        "Result": str(result["id"]),
    }
    notes = result["notes"] and tag("p.notes", tag("b", "Notes: "), tag("bdi", result["notes"]))
    return joined([facts(pairs), notes])


def _verdict(result: Record, takes: list[Record]) -> Markup:
    verdict = result["verdict"] or "rejected"
    reason = result["reason"] or "No vowel was recorded."
    words = tag(f"div.verdict.{verdict}", tag("h2", HEADLINES[verdict]), tag("p", reason))
    if not takes or result["cause"] == "child":
        return words
    each = [take["probability"] for take in takes]
    scale = charts.probability_scale(result["probability"], each, result["thresholds"])
    note = (
        "Line: the median. Dots: each vowel. It assumes that half of all voices are disordered, "
        "so it is not this person's own risk."
    )
    return joined([words, section("Probability of a voice disorder", scale, note=note)])


def _measures(result: Record, takes: list[Record], screener: Screener) -> Markup:
    ranges = screener.healthy_ranges(result["sex"])
    rows = [_measure_row(key, result[key], takes, ranges[key]) for key in MEASURES]
    group = {"f": "women", "m": "men"}.get(result["sex"], "adults")
    note = (
        f"Green: 9 in 10 of the healthy {group} in the model's training data. "
        "Other programs' cut-offs do not apply."
    )
    headings = ("Measure", "Median", "", "Spread", "Healthy range", "")
    return section("Clinical measures", table(headings, rows, "measures"), note=note)


def _childs_measures(result: Record) -> Markup:
    known = {key: measure for key, measure in MEASURES.items() if result[key] is not None}
    values = {m.name: m.text(result[key]) + m.unit for key, m in known.items()}
    note = "No healthy ranges are shown: the model knows only adults'."
    return section("Clinical measures", facts(values), note=note)


def _measure_row(
    key: str, value: float | None, takes: list[Record], healthy: tuple[float, float]
) -> list[str]:
    measure = MEASURES[key]
    name = joined([tag("b", measure.name), " ", tag("span.muted", measure.meaning)])
    if value is None:
        return [name, "not measurable", "", "", measure.text(*healthy), ""]
    each = [take[key] for take in takes if take[key] is not None]
    # As printed, so that no value is flagged beside a range that seems to hold it.
    shown, low, high = (round(figure, measure.digits) for figure in (value, *healthy))
    side = "low" if shown < low else "high" if shown > high else ""
    flagged = side in measure.worrying
    return [
        name,
        tag("b", measure.text(value) + measure.unit),
        tag("span.flag" if flagged else "span.muted", side),
        measure.text(min(each), max(each)) if len(each) > 1 else measure.text(value),
        measure.text(*healthy),
        charts.range_bar(value, each, healthy, flagged),
    ]


def _gsts(result: Record, takes: list[Record], screener: Screener) -> Markup:
    bands = np.array([take["gsts"] for take in takes])
    note = (
        "How fast each band's spectrum changes. An unsteady voice lies above the green in the "
        "first three, and below it in the last."
    )
    panels = charts.gsts_panels(bands, screener.healthy_gsts(result["sex"]))
    return section("Steadiness by frequency band (GSTS)", panels, note=note)


def _spectrogram(result: Record, takes: list[Record]) -> Markup:
    """Of the take nearest the median whose audio is still there."""
    for take in sorted(takes, key=lambda take: abs(take["probability"] - result["probability"])):
        if take["audio"]:
            try:
                samples = read_mono(vowels_folder() / take["audio"])
            except VoxpostError:
                continue
            vowel = samples[slice(*take["vowel_samples"])]
            return section(f"Spectrogram of take {take['number']}", spectrogram(vowel))
    return section("Spectrogram", tag("p.absent", "No audio was kept."))


def _trend(result: Record, history: list[Record]) -> Markup:
    earlier = [r for r in history if r["id"] <= result["id"] and r["probability"] is not None]
    model = model_hash(result["voice_model"])
    alike = [r for r in earlier if model_hash(r["voice_model"]) == model]
    shown = [r for r in alike if r["cause"] != "child"][-TREND_RESULTS:]
    if len(shown) < 2:
        why = "No earlier screening" + " with this model" * (len(earlier) > len(alike))
        return section("Trend", tag("p.absent", f"{why} to compare with."))
    return section("Trend of the probability", charts.trend(shown, result["thresholds"]))


def _quality(result: Record, takes: list[Record]) -> Markup:
    shown = [key for key in QUALITY if key != "probability" or result["cause"] != "child"]
    headings = ["Take", *(QUALITY[key][0] for key in shown)]
    rows = [[str(take["number"]), *(_figure(take, key) for key in shown)] for take in takes]
    grid = table(headings, rows, "quality") if rows else None
    return section("Quality of the recording", grid, note=" ".join(_remarks(result)))


def _figure(take: Record, key: str) -> str:
    text = "-" if take[key] is None else QUALITY[key][1].format(take[key])
    return text.replace("360°", "0°")


def _remarks(result: Record) -> Iterator[str]:
    if result["room_dbfs"] is not None:
        yield f"The room's level was {result['room_dbfs']:.0f} dBFS, uncalibrated."
    kept = [take for take in result["takes"] if not take["discarded"]]
    causes = Counter(take["cause"] for take in kept if take["verdict"] == "rejected")
    if causes:
        listed = ", ".join(f"{n} for {cause.replace('_', ' ')}" for cause, n in causes.items())
        yield f"Takes rejected: {listed}."
    if discarded := len(result["takes"]) - len(kept):
        yield f"Takes discarded: {discarded}."
    if result["started_by"] == "unattended":
        yield "This vowel was screened unattended, with no guided session."
    elif result["state"] != "done":
        yield "The session was not finished."
