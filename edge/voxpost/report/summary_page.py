"""A day's or a site's results on one sheet."""

import statistics
from collections import Counter, deque
from collections.abc import Iterable
from datetime import date, timedelta

from voxpost.inference.model import model_hash
from voxpost.report.markup import Markup, document, facts, section, table, tag
from voxpost.report.plotting import Scale, box, chart, label, line
from voxpost.store.queries import Record, local_minute

LISTED_REFERRALS = 15
LISTED_CAUSES = 6
MOST_BARS, MOST_LABELS = 36, 12
TILES = {"typical": "typical", "unsure": "unsure", "refer": "to refer", "rejected": "not usable"}
CAUSE_WORDS = {
    "borderline": "Between the thresholds",
    "contradiction": "The vowels disagreed",
    "child": "A child",
    "too_few_vowels": "Too few usable vowels",
    None: "No vowel was recorded",
}


class Tally:
    """What the page needs, gathered in one pass."""

    def __init__(self, results: Iterable[Record]) -> None:
        self.by_hour: Counter[tuple[str, str]] = Counter()
        self.verdicts: Counter[str] = Counter()
        self.causes: Counter[str | None] = Counter()
        self.referrals: deque[Record] = deque(maxlen=LISTED_REFERRALS)
        self.subjects: set[str] = set()
        self.origins: set[tuple[str, str]] = set()
        self.snrs_db: list[float] = []
        self.unnamed = self.clock_unset = 0
        for result in results:
            self._add(result)

    @property
    def days(self) -> list[str]:
        """The first and the last, or the only one."""
        return sorted({min(self.by_hour)[0][:10], max(self.by_hour)[0][:10]})

    def _add(self, result: Record) -> None:
        verdict = result["verdict"] or "rejected"
        self.verdicts[verdict] += 1
        self.by_hour[result["time"][:13], verdict] += 1
        self.origins.add((result["board"], result["voice_model"]))
        self.clock_unset += not result["clock_set"]
        if result["subject"]:
            self.subjects.add(result["subject"])
        else:
            self.unnamed += 1
        if result["snr_db"] is not None:
            self.snrs_db.append(result["snr_db"])
        if verdict == "refer":
            self.referrals.append(result)
        elif verdict != "typical":
            self.causes[result["cause"]] += 1


def summary_page(tally: Tally, site: str | None) -> str:
    """`tally` must hold a result."""
    overview = {
        "Period": " to ".join(tally.days),
        "Screenings": f"{tally.verdicts.total():,}",
        "Subjects": f"{len(tally.subjects):,}",
        "With no subject": f"{tally.unnamed:,}",
    }
    body = [facts(overview), _tiles(tally), _timeline(tally), _referrals(tally), _doubts(tally)]
    models = {(board, model_hash(model)): model for board, model in sorted(tally.origins)}
    named = [f"{board} with {model}" for (board, _), model in models.items()]
    origins = "; ".join(named[:3]) + "; and others" * (len(named) > 3)
    return document("Voice screening summary", site, body, f"Recorded on {origins}.")


def _tiles(tally: Tally) -> Markup:
    def tile(verdict: str) -> Markup:
        count = tally.verdicts[verdict]
        words = f"{TILES[verdict]} ({count / tally.verdicts.total():.0%})"
        return tag(f"div.verdict.{verdict}", tag("h2", f"{count:,}"), tag("p", words))

    return tag("div.row", *map(tile, TILES))


def _periods(first: str, last: str) -> tuple[str, list[str]]:
    """The unit of time that gives few enough bars, and each bar's prefix of an ISO time."""
    if first == last:
        return "hour", [f"{first}T{hour:02}" for hour in range(24)]
    start, end = date.fromisoformat(first), date.fromisoformat(last)
    days = [str(start + timedelta(offset)) for offset in range((end - start).days + 1)]
    for unit, width in (("day", 10), ("month", 7)):
        if len(periods := sorted({day[:width] for day in days})) <= MOST_BARS:
            return unit, periods
    return "year", sorted({day[:4] for day in days})


def _timeline(tally: Tally) -> Markup:
    unit, periods = _periods(tally.days[0], tally.days[-1])
    counts: dict[str, Counter[str]] = {period: Counter() for period in periods}
    for (hour, verdict), count in tally.by_hour.items():
        counts[hour[: len(periods[0])]][verdict] += count
    most = max(count.total() for count in counts.values())
    x, y = Scale(0, len(periods), 40, 696), Scale(0, most, 130, 8)
    shapes = [line("axis", [(40, 8), (40, 130), (696, 130)])]
    shapes += [label(f"{count:,}", 36, y(count) + 3, "end") for count in (0, most)]
    for k, period in enumerate(periods):
        below = 0
        for verdict in (verdict for verdict in TILES if counts[period][verdict]):
            above = below + counts[period][verdict]
            shapes.append(box(f"bar.{verdict}", x(k + 0.12), x(k + 0.88), y(below), y(above)))
            below = above
        if k % -(-len(periods) // MOST_LABELS) == 0:
            text = {"hour": f"{period[11:]}:00", "day": period[5:]}.get(unit, period)
            shapes.append(label(text, x(k + 0.5), 143))
    doubt = f"The device's clock was not set for {tally.clock_unset:,}: their times may be wrong."
    picture = chart(700, 146, f"Screenings by {unit}", *shapes)
    return section(f"Screenings by {unit}", picture, note=doubt if tally.clock_unset else None)


def _referrals(tally: Tally) -> Markup:
    if not (total := tally.verdicts["refer"]):
        return section("To refer", tag("p", "Nobody."))
    rows = [
        [
            str(result["id"]),
            tag("bdi.code", result["subject"] or "not given"),
            "" if result["age_years"] is None else f"{result['age_years']:g}",
            local_minute(result),
            f"{result['probability']:.2f}",
        ]
        for result in tally.referrals
    ]
    more = f"The newest {len(rows)} of {total:,}. An export of the results has them all."
    grid = table(("Result", "Subject", "Age", "Recorded", "Probability"), rows, "listing")
    return section("To refer", grid, note=more if total > len(rows) else None)


def _doubts(tally: Tally) -> Markup:
    rows = [
        [CAUSE_WORDS.get(cause) or f"Rejected: {str(cause).replace('_', ' ')}", f"{count:,}"]
        for cause, count in tally.causes.most_common(LISTED_CAUSES)
    ]
    grid = table(("Cause", "Screenings"), rows, "listing") if rows else tag("p", "None.")
    level = tally.snrs_db and f"{statistics.median(tally.snrs_db):.0f} dB"
    note = f"The median vowel was {level} above the room's noise." if level else None
    return section("With no clear verdict", grid, note=note)
