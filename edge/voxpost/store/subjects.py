"""What is recorded about the person who is screened, as an operator types it."""

import sqlite3
import unicodedata
from collections.abc import Callable, Mapping
from typing import Any

from voxpost.base.errors import VoxpostError
from voxpost.settings import clock
from voxpost.store.history import History

MAX_SUBJECT_CHARACTERS = 64
MAX_NOTES_CHARACTERS = 400
MAX_AGE_YEARS = 120
MAX_VHI10 = 40
MAX_WEEKS = 53 * MAX_AGE_YEARS
SEXES = {"f": "f", "female": "f", "w": "f", "woman": "f", "m": "m", "male": "m", "man": "m"}
# By Unicode category: every dash is a hyphen, and a mark of direction or width is nothing.
LOOKALIKES = {"Pd": "-", "Cf": ""}
SEX_NAMES = {"f": "female", "m": "male"}


def checked_person(database: sqlite3.Connection, given: Mapping[str, Any]) -> dict[str, Any]:
    """For a visit that begins now: what is given, and the age and sex of earlier visits."""
    person = checked_details(database, given)
    if "subject" not in person:
        return person
    return History(database, person["subject"]).details_at(clock.now(), clock.is_set()) | person


def checked_details(database: sqlite3.Connection, given: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `subject` and the other details that are given, ready to store."""
    details = checked_values(given)
    if given.get("subject") is not None:
        details["subject"] = known_spelling(database, given["subject"])
    return details


def checked_values(given: Mapping[str, Any]) -> dict[str, Any]:
    """The same without the subject, and so without the store."""
    checks: dict[str, Callable[[object], object]] = {
        "age_years": _age,
        "sex": _sex,
        "notes": lambda typed: clean_text(typed, "a note", MAX_NOTES_CHARACTERS) or None,
        "vhi10": _vhi10,
        "hoarse_weeks": _weeks,
    }
    values = {key: check(given[key]) for key, check in checks.items() if given.get(key) is not None}
    return values | {"age_carried": False} if "age_years" in values else values


def known_spelling(database: sqlite3.Connection, typed: object) -> str:
    """The code as it was first stored, so that `s-14` and `S-14` are one subject."""
    code = subject_code(typed)
    if database.execute("SELECT 1 FROM results WHERE subject = ?", [code]).fetchone():
        return code
    stored = database.execute("SELECT DISTINCT subject FROM results").fetchall()
    return next((known for (known,) in stored if same_subject(known, code)), code)


def spellings(database: sqlite3.Connection) -> dict[str, str]:
    """Each stored code, by how it reads."""
    codes = database.execute("SELECT DISTINCT subject FROM results WHERE subject NOTNULL")
    return {as_read(code): code for (code,) in codes}


def same_subject(stored: str | None, code: str) -> bool:
    return stored is not None and as_read(stored) == as_read(code)


def subject_code(typed: object) -> str:
    code = clean_text(typed, "a subject code", MAX_SUBJECT_CHARACTERS)
    if not as_read(code):
        raise VoxpostError("the subject code is empty")
    return code


def clean_text(typed: object, what: str, limit: int) -> str:
    if not isinstance(typed, str):
        raise VoxpostError(f"{what} must be text")
    text = unicodedata.normalize("NFC", " ".join(typed.split()))
    if len(text) > limit:
        raise VoxpostError(f"{what} may have {limit} characters, not {len(text)}")
    # Cs: bytes that the terminal sent in some encoding other than UTF-8.
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise VoxpostError(f"{what} has a control character, or is not in UTF-8; type it again")
    return text


def as_read(code: str) -> str:
    """Without what a keyboard or a word processor changes unseen: case, width, dashes, marks."""
    if not code.isascii():
        plain = unicodedata.normalize("NFKC", code).replace("\N{MINUS SIGN}", "-")
        code = "".join(LOOKALIKES.get(unicodedata.category(letter), letter) for letter in plain)
    return code.casefold().strip()


def _age(years: object) -> float:
    if not isinstance(years, int | float) or not 0 <= years <= MAX_AGE_YEARS:
        raise VoxpostError(f"the age must be from 0 to {MAX_AGE_YEARS} years")
    return float(years)


def _vhi10(total: object) -> int:
    if not isinstance(total, int | float) or total not in range(MAX_VHI10 + 1):
        raise VoxpostError(f"a VHI-10 total is a whole number from 0 to {MAX_VHI10}")
    return int(total)


def _weeks(weeks: object) -> float:
    if not isinstance(weeks, int | float) or not 0 <= weeks <= MAX_WEEKS:
        raise VoxpostError(f"the weeks of hoarseness must be from 0 to {MAX_WEEKS}")
    return float(weeks)


def _sex(typed: object) -> str:
    if (word := str(typed).strip().lower()) not in SEXES:
        raise VoxpostError("the sex must be f or m; leave it out if neither fits")
    return SEXES[word]
