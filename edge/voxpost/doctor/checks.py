"""The outcome of one check, for `doctor` and `selftest`."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["ok", "warn", "fail", "skip"]


@dataclass(frozen=True)
class Check:
    """`fault` is a short name that scripts can rely on. No text names a subject or a verdict."""

    name: str
    outcome: Outcome
    detail: str
    fault: str | None = None
    fix: str | None = None


def passed(name: str, detail: str) -> Check:
    return Check(name, "ok", detail)


def skipped(name: str, why: str) -> Check:
    return Check(name, "skip", why)


def warned(name: str, fault: str, detail: str, fix: str) -> Check:
    return Check(name, "warn", detail, fault, fix)


def failed(name: str, fault: str, detail: str, fix: str) -> Check:
    return Check(name, "fail", detail, fault, fix)
