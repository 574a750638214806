"""Checks on the screen, each as soon as it is known."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict

from voxpost.cli.console import printable, show
from voxpost.cli.views.terminal import BOLD, DIM, GREEN, RED, YELLOW, counted, labelled, paint
from voxpost.doctor.checks import Check

MARKS = {
    "ok": ("ok  ", GREEN),
    "warn": ("WARN", YELLOW),
    "fail": ("FAIL", RED),
    "skip": ("--  ", DIM),
}


def show_checks(checks: Iterable[Check], column: int, *, as_json: bool) -> list[Check]:
    shown = []
    for check in checks:
        show(asdict(check), _entry(check, column), as_json=as_json)
        shown.append(check)
    if not as_json:
        print(f"\n{_summary(shown)}")
    return shown


def exit_status(checks: list[Check]) -> int:
    return int(any(check.outcome == "fail" for check in checks))


def _entry(check: Check, column: int) -> str:
    mark, style = MARKS[check.outcome]
    head = f"{mark}  {printable(check.name)}"
    lines = [head, labelled("", check.detail, column)]
    if len(head) < column:
        lines = [labelled(head, check.detail, column)]
    if check.fix:
        lines.append(labelled("", f"Fix: {check.fix}", column, BOLD))
    return paint(mark, style) + "\n".join(lines).removeprefix(mark)


def _summary(checks: list[Check]) -> str:
    count = Counter(check.outcome for check in checks)
    tally = f"{count['ok']} passed, {counted(count['warn'], 'warning')}, {count['fail']} failed."
    return tally + " Start with the first failure." * bool(count["fail"])
