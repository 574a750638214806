"""Who has changed, and who is overdue, in words."""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from voxpost.cli.console import printable
from voxpost.cli.views.terminal import BOLD, DIM, GREEN, RED, counted, paint, paragraph
from voxpost.report import wording
from voxpost.store.changes import Comparison, Schedule

HEADINGS = {
    "worse": ("Worse", RED),
    "better": ("Better", GREEN),
    "same": ("The same", BOLD),
    "not_comparable": ("Not comparable", BOLD),
}
WIDEST_CODE = 20


def changes_text(
    comparisons: Sequence[Comparison], schedule: Schedule, everyone: bool, only_overdue: bool
) -> Iterator[str]:
    """The lines, each with its end. `comparisons` are worst first."""
    if not comparisons:
        yield "Nobody is overdue.\n" if only_overdue else "No subject has a result that matches.\n"
        return
    width = min(max(len(each.latest.subject) for each in comparisons), WIDEST_CODE)
    groups: dict[str, list[Comparison]] = {change: [] for change in HEADINGS}
    for comparison in comparisons:
        if change := comparison.change:
            groups[change].append(comparison)
    for change, group in groups.items():
        if group and not only_overdue and (everyone or change != "same"):
            yield paint(HEADINGS[change][0], HEADINGS[change][1]) + "\n"
            yield from (_line(each, width, _details(each, width)) for each in group)
    overdue = [*filter(schedule.is_overdue, comparisons)]
    overdue.sort(key=attrgetter("last_screened.recorded_at"))
    if overdue:
        yield paint(f"Overdue: not seen for {schedule.every_days:g} days", BOLD) + "\n"
        yield from (_line(each, width, _last_seen(each, schedule)) for each in overdue)
    if not only_overdue:
        counts = [f"{len(group)} {change.replace('_', ' ')}" for change, group in groups.items()]
        counts.append(f"{len(comparisons) - sum(map(len, groups.values()))} seen only once")
        total = f"{counted(len(comparisons), 'subject')}: {', '.join(counts)}."
        yield f"\n{paragraph(f'{total} {len(overdue)} overdue.')}\n"
        yield paragraph(wording.noise_note(), DIM) + "\n"


def _line(comparison: Comparison, width: int, details: str) -> str:
    return f"  {printable(comparison.latest.subject).ljust(width)}  {details}\n"


def _details(comparison: Comparison, width: int) -> str:
    latest, measure = comparison.latest, comparison.measure
    if comparison.score:
        return f"{wording.step_text(comparison.score)} ({latest.verdict}, result {latest.id})"
    further = f"\n{' ' * (width + 4)}{wording.measure_text(measure)}" if measure else ""
    return f"{comparison.reason}{further}"


def _last_seen(comparison: Comparison, schedule: Schedule) -> str:
    doubt = "" if comparison.last_screened.clock_set else ", by a clock that was not set"
    return f"last screened {schedule.days_since(comparison)} days ago{doubt}"
