import json
import re
from pathlib import Path

import pytest

from tests.support.operator import HIGH, LOW, command, stored_session
from voxpost.report.take_table import TAKE_COLUMNS
from voxpost.store import changes
from voxpost.store.queries import FIELDS

PAGE = Path(__file__).parents[2] / "docs/reference/tables.md"


@pytest.mark.parametrize(
    ("title", "columns"),
    [("Results", FIELDS), ("Takes", TAKE_COLUMNS), ("Changes", changes.COLUMNS)],
)
def test_every_column_is_documented_once(title, columns):
    section = PAGE.read_text().split(f"## {title}\n")[1].split("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section, re.MULTILINE))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(columns)


@pytest.mark.native
def test_each_take_has_a_row_that_says_whether_it_counts(tmp_path):
    stored_session(LOW, "clipping", HIGH, LOW, subject="S-1")
    stored_session(LOW, subject="S-2")
    command("results", 1, "--discard", 3)
    ran = command("results", "--subject", "S-1", "--takes", "--jsonl", tmp_path / "t.jsonl")
    assert ran.out.startswith("Wrote 4 takes")
    rows = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    assert [(row["counted"], row["rejected_for"], row["probability"]) for row in rows] == [
        (True, None, LOW), (False, "clipping", None), (False, None, HIGH), (True, None, LOW),
    ]  # fmt: skip
    assert tuple(rows[0]) == TAKE_COLUMNS
