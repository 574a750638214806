import json
import time
from datetime import UTC, datetime

import pytest

from voxpost.store.database import open_database, transaction
from voxpost.store.queries import Selection, find_results, load_result
from voxpost.voice.ages import ADULTS_ONLY
from voxpost_tools.simulation.stores import fill_store

SPRING_2027_S = datetime(2027, 3, 28, 1, tzinfo=UTC).timestamp()


@pytest.fixture
def database():
    fill_store(12)
    with open_database() as opened:
        yield opened


def change(database, assignments, *values):
    with transaction(database):
        database.execute(f"UPDATE results SET {assignments}", values)


@pytest.mark.parametrize("zone", ["UTC0", "CET-1CEST,M3.5.0,M10.5.0/3", "NPT-5:45", "HST10"])
def test_times_are_local_on_both_sides_of_a_change_of_the_clocks(database, monkeypatch, zone):
    change(database, "recorded_at = ? + (id - 6) * (id - 6) * (id - 6) * 1799.7", SPRING_2027_S)
    times_s = [
        int(row[0]) for row in database.execute("SELECT recorded_at FROM results ORDER BY id")
    ]
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        expected = [datetime.fromtimestamp(s, UTC).astimezone().isoformat() for s in times_s]
        found = [result["time"] for result in find_results(database, Selection())]
    time.tzset()
    assert found == expected


@pytest.mark.parametrize("youngest", [9, 40])
def test_a_listing_shows_each_result_as_it_is_shown_alone(database, youngest):
    change(database, "age_years = CASE id % 3 WHEN 0 THEN ? WHEN 1 THEN 50 END", youngest)
    listed = list(find_results(database, Selection()))
    for result in listed:
        assert result.items() <= load_result(database, result["id"]).items()
        assert (result["probability"] is None) == (result["age_years"] == 9)
        assert (ADULTS_ONLY in result["reason"]) == (result["age_years"] is None)
    assert len(listed) == 12


def test_a_measure_that_is_absent_or_not_finite_is_missing(database):
    change(database, "screening = ? WHERE id = 1", json.dumps({"hnr_db": float("nan"), "avqi": 2}))
    change(database, "screening = NULL WHERE id = 2")
    first, second, *_ = find_results(database, Selection())
    assert (first["hnr_db"], first["cpps_db"], first["avqi"]) == (None, None, 2)
    assert (second["cause"], second["sound_verdict"]) == (None, second["verdict"])
