import csv
import io
import json
import random

import pytest

from voxpost.base import tables

TEXTS = ["", "S-1", "null", "a,b", 'say "aah"', "two\r\nlines", "Zoë\u2028", "\ud800", "\\", "true"]
KINDS = [
    [None], [0.25, 210.031, -3.0, None], [1, 2, 2**70], [True, False], [True, None], TEXTS,
    [*TEXTS, None], [f"S-{k}" for k in range(999)], [1.5, "1,5", None], [[1, 2], {"a": 3}, 4],
]  # fmt: skip


@pytest.mark.parametrize("count", [1, 2, 40, tables.BATCH_ROWS + 3])
def test_the_lines_are_those_of_the_standard_modules(count):
    rng = random.Random(count)
    names = [f'column "{k}"' for k in range(len(KINDS))]
    kinds = dict(zip(names, rng.sample(KINDS, len(KINDS)), strict=True))
    rows = [{name: rng.choice(kind) for name, kind in kinds.items()} for _ in range(count)]
    batches = list(tables.batches_of(rows, names))
    csv.writer(expected := io.StringIO()).writerows(row.values() for row in rows)

    assert [row for batch in batches for row in tables.rows_of(batch)] == rows
    assert "".join(text for b in batches for text in tables.csv_lines(b)) == expected.getvalue()
    lines = "".join(text for b in batches for text in tables.json_lines(b))
    assert lines == "".join(json.dumps(row) + "\n" for row in rows)
