"""One result on one sheet, for a doctor: the advice, severity and change come first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from voxpost.audio.files import read_mono
from voxpost.base.errors import VoxpostError
from voxpost.report import charts, wording
from voxpost.report.markup import Markup, document, facts, joined, section, tag
from voxpost.report.measures import measures_section
from voxpost.report.spectrogram import spectrogram
from voxpost.report.technical import technical_sheet
from voxpost.settings.paths import vowels_folder
from voxpost.store import changes
from voxpost.store.changes import Visit
from voxpost.store.queries import Record, counted_takes, local_minute
from voxpost.store.subjects import SEX_NAMES
from voxpost.voice.ages import is_child
from voxpost.voice.protocol import SPEECH, VOWEL
from voxpost.voice.screener import Screener
from voxpost.voice.symptoms import symptom_advice

TREND_VISITS = 12
HEADLINES = {
    "refer": "Refer to a voice specialist",
    "typical": "The voice sounds typical",
    "unsure": "Cannot tell",
    "rejected": "No usable recording",
}
CHANGES = {
    "worse": ("Worse", "refer"),
    "better": ("Better", "typical"),
    "same": ("No clear change", "rejected"),
    "not_comparable": ("Not comparable", "rejected"),
    None: ("First visit", "rejected"),
}
SCORE_NOTE = (
    "How far the sound resembles the disordered voices that the model has learned from. "
    "It is not this person's risk of a disorder."
)


class Case(NamedTuple):
    """`visits` are the subject's, up to this result. `earlier` has the trusted ones' results."""

    result: Record
    visits: Sequence[Visit]
    earlier: Sequence[Record]


def result_page(case: Case, screener: Screener, site: str | None, *, technical: bool) -> str:
    result = case.result
    body: list[str | None] = [_person(result), _advice(result)]
    if result["vowels"] or counted_takes(result, SPEECH):
        body.append(tag("div.row", _severity(result), _change(case.visits)))
        body.append(measures_section(result, case.earlier, screener))
        # At full width the score would outweigh the severity.
        body.append(tag("div.row", _score(result), _spectrogram(result) or tag("div")))
    elif result["measures_limited_by"]:
        body.append(measures_section(result, case.earlier, screener))
    body += [tag("p.note.remarks", " ".join(_remarks(result))), _signature()]
    appendix = technical_sheet(result, screener) if technical else None
    return document("Voice screening report", site, body, _origin(result), appendix)


def _person(result: Record) -> Markup:
    doubt = "" if result["clock_set"] else " (clock not set)"
    pairs = {
        "Subject": result["subject"] or "not given",
        "Age": wording.age_text(result) or "not given",
        "Sex": SEX_NAMES.get(result["sex"], "not given"),
        "Symptoms": wording.symptoms_text(result) or "not asked",
        "Recorded": local_minute(result) + doubt,
        "Result": str(result["id"]),
    }
    notes = result["notes"] and tag("p.notes", tag("b", "Notes: "), tag("bdi", result["notes"]))
    return joined([facts(pairs), notes])


def _advice(result: Record) -> Markup:
    verdict = result["verdict"] or ("refer" if symptom_advice(result) else "rejected")
    reason = result["reason"] or wording.without_takes(result)
    return tag(f"div.verdict.{verdict}", tag("h2", HEADLINES[verdict]), tag("p", reason))


def _severity(result: Record) -> Markup:
    if result["severity"] is None:
        why = "It is not rated for a child."
        why = why if is_child(result["age_years"]) else "It is rated only with read speech."
        return section("Severity", tag("p.absent", why))
    likely = "of 100, likely {severity_low:.0f} to {severity_high:.0f}".format(**result)
    rated = [key for key in ("roughness", "breathiness") if result[key] is not None]
    qualities = "".join(f"{key.capitalize()} {result[key]:.0f}. " for key in rated)
    return section(
        "Severity",
        tag("p", tag("span.figure", f"{result['severity']:.0f}"), " ", likely),
        charts.severity_scale(result["severity"], result["severity_low"], result["severity_high"]),
        note=f"{qualities}An estimate of how clinicians would rate the voice on CAPE-V.",
    )


def _change(visits: Sequence[Visit]) -> Markup:
    title = "Change since last time"
    if not visits:
        return section(title, tag("p.absent", "The result has no subject."))
    comparison = changes.compare(visits)
    word, style = CHANGES[comparison.change]
    score = comparison.score
    return section(
        title,
        tag("p", tag(f"span.figure.{style}", word)),
        tag("p", wording.change_text(comparison)),
        score and _trend(visits, score.name),
        note=score and wording.DAY_TO_DAY,
    )


def _trend(visits: Sequence[Visit], name: str) -> Markup:
    """Of the visits that compare with the last on this score."""
    alike = [visit for visit in visits if changes.is_alike(visit, visits[-1])]
    points = [(wording.day_of(visit), getattr(visit, name)) for visit in alike]
    known = [(day, value) for day, value in points if value is not None][-TREND_VISITS:]
    return charts.trend(known, 1 if name == "vowel_probability" else 100)


def _score(result: Record) -> Markup | None:
    if result["probability"] is None:
        return None
    each = [take["probability"] for task in (VOWEL, SPEECH) for take in counted_takes(result, task)]
    scale = charts.score_scale(result["probability"], each, result["thresholds"])
    return section("Score of the sound", scale, note=f"{SCORE_NOTE} Dots: each take.")


def _spectrogram(result: Record) -> Markup | None:
    """Of the vowel nearest the median CPPS whose audio is still there."""
    vowels = (take for take in counted_takes(result) if take["audio"])
    for take in sorted(vowels, key=lambda take: abs(take["cpps_db"] - result["cpps_db"])):
        try:
            samples = read_mono(vowels_folder() / take["audio"])
        except VoxpostError:
            continue
        vowel = samples[slice(*take["vowel_samples"])]
        return section(f"Spectrogram of take {take['number']}", spectrogram(vowel))
    return None


def _remarks(result: Record) -> Iterator[str]:
    vowels, readings = result["vowels"], len(counted_takes(result, SPEECH))
    if vowels or readings:
        speech = f"{result['speech_s']:.0f} s of" if readings else "no"
        yield f"Recorded: {vowels or 'no'} held vowel{'s' * (vowels > 1)} and {speech} speech."
    if result["waver_hz"]:
        yield "The pitch wavers at {waver_hz:.1f} Hz, by {waver_cents:.0f} cents.".format(**result)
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


def _signature() -> Markup:
    return tag("div.row.signing", *(tag("p", name) for name in ("Examiner", "Date", "Signature")))


def _origin(result: Record) -> str:
    source = "from files" if result["board"] == "file" else f"on a {result['board']} board"
    return (
        f"Voxpost {result['voxpost_version']} {source}, with the model {result['voice_model']}. "
        f"Device {result['device_name'] or result['device']}, its result {result['device_number']}."
    )
