import csv

import pytest

from tests.support.operator import HIGH, LOW, command
from tests.support.visits import stored_visit
from voxpost.store import amending, changes
from voxpost.store.database import open_database, transaction

pytestmark = pytest.mark.native

NOISE = changes.SCORE_NOISE["severity"]


def listed(*options):
    return {line["subject"]: line for line in command("changes", "--json", *options).records}


def visits(subject, *severities, **last):
    for k, severity in enumerate(severities):
        is_last = k == len(severities) - 1
        stored_visit(subject, 10 * (len(severities) - k), severity, **(last if is_last else {}))


def test_the_worst_come_first_and_a_single_visit_is_not_listed():
    for subject, severities in {
        "better": (50, 20), "same": (20, 20 + NOISE - 0.1), "worse": (20, 38), "once": (90,),
        "worst": (10, 70),
    }.items():  # fmt: skip
        visits(subject, *severities)
    lines = listed()
    assert [(subject, line["change"]) for subject, line in lines.items()] == [
        ("worst", "worse"), ("worse", "worse"), ("same", "same"), ("better", "better"),
    ]  # fmt: skip
    assert (lines["worse"]["difference"], tuple(lines["worse"])) == (18, changes.COLUMNS)
    text = command("changes").text
    assert "Worse worst severity 70, from 10 on" in text
    assert "2 worse, 1 better, 1 same, 0 not comparable, 1 seen only once" in text
    assert "day to day is not allowed for" in text


def test_visits_go_by_their_date_and_not_by_when_they_were_stored():
    stored_visit("S-1", 1, 60)
    stored_visit("S-1", 400, 10)
    assert [listed()["S-1"][key] for key in ("change", "result")] == ["worse", 1]


def test_a_slow_decline_shows_against_the_first_visit():
    visits("slow", 10, 18, 26, 34)
    visits("mended", 10, 60, 12)
    lines = listed()
    assert [lines["slow"][key] for key in ("change", "earlier_result")] == ["worse", 1]
    assert lines["mended"]["change"] == "better"


def test_a_visit_with_vowels_alone_is_compared_on_the_vowels():
    stored_visit("S-1", 20, takes=(LOW, LOW))
    stored_visit("S-1", 10, 50, takes=(HIGH, HIGH))
    line = listed()["S-1"]
    assert [line[key] for key in ("change", "score", "difference")] == [
        "worse", "vowel_probability", 0.98,
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("cause", "last"),
    [
        ("too_few_vowels", {"takes": (HIGH,)}),
        ("too_few_vowels", {"takes": (HIGH,), "hoarse_weeks": 9}),
        ("no_recording", {"takes": ("gap",)}),
    ],
)
def test_a_take_that_may_not_be_the_subjects_is_never_compared(cause, last):
    visits("S-1", 10, 80, avqi=9.0, **last)
    line = listed()["S-1"]
    assert (line["change"], line["cause"], line["measure"]) == ("not_comparable", cause, None)
    stored_visit("S-1", 1, 12)
    assert [listed()["S-1"][key] for key in ("change", "earlier_result")] == ["same", 1]


def test_across_models_the_plain_measures_still_compare():
    visits("same", 10, 12)
    stored_visit("S-1", 20, model="screening:0123456789ab")
    stored_visit("S-1", 10, 30, cpps_db=4.0)
    first = next(iter(listed().values()))
    assert (first["subject"], first["change"], first["cause"]) == (
        "S-1",
        "not_comparable",
        "other_model",
    )
    assert (first["measure"], first["measure_change"]) == ("cpps_db", "worse")
    assert "CPPS of the vowel 4.0 dB, from 15.0 on" in command("changes").text


def test_the_plain_measures_of_a_file_and_of_a_board_do_not_compare():
    booth = stored_visit("S-1", 20, model="screening:0123456789ab")
    stored_visit("S-1", 10, 30, cpps_db=4.0)
    with open_database() as database, transaction(database):
        amending.update(database, booth, board="file")
    assert listed()["S-1"]["measure_change"] is None


def test_a_childs_scores_do_not_show_in_a_change():
    stored_visit("S-1", 20, 13, age_years=9)
    stored_visit("S-1", 10, 77)
    line = listed()["S-1"]
    assert (line["cause"], line["score_now"], line["measure"]) == ("child", None, "avqi")


def test_who_is_overdue_includes_single_visits_and_failed_ones():
    stored_visit("once", 200, 10)
    stored_visit("failed", 300, 10)
    stored_visit("failed", 1, takes=("gap",))
    visits("recent", 10, 10)
    assert set(listed("--overdue")) == {"once", "failed"}
    assert set(listed("--overdue", "--every", 250)) == {"failed"}
    assert {subject: line["overdue"] for subject, line in listed().items()} == {
        "recent": False, "failed": True,
    }  # fmt: skip
    assert "Overdue: not seen for 183 days failed last screened 300" in command("changes").text


def test_a_table_keeps_codes_as_text_and_filters_apply(tmp_path):
    visits("=A1", 10, 50)
    visits("S-2", 10, 10)
    command("changes", "--subject", "=a1", "--csv", tmp_path / "c.csv")
    rows = csv.DictReader((tmp_path / "c.csv").read_text("utf-8-sig").splitlines())
    assert [(row["subject"], row["change"]) for row in rows] == [("'=A1", "worse")]
    assert listed("--since", "yesterday") == {}


def test_a_result_shows_the_change_up_to_its_own_day():
    visits("S-1", 10, 50, 11)
    assert "Change Worse. Severity 50, from 10" in command("results", 2).text
    assert "Change" not in command("results", 1).text


def test_reversing_two_visits_swaps_worse_and_better(rng):
    visits("S-1", 10, 10)
    with open_database() as database:
        (visit, _), swap = (
            next(changes.subjects_visits(database)),
            {"worse": "better", "better": "worse"},
        )
    for _ in range(200):
        pair = [visit._replace(severity=rng.uniform(0, 50)) for _ in range(2)]
        forth, back = (changes.compare(each).change for each in (pair, pair[::-1]))
        assert back == swap.get(forth, forth)
        assert (forth == "same") == (abs(pair[0].severity - pair[1].severity) <= NOISE)


def test_an_empty_store_says_so():
    assert command("changes").out == "No subject has a result that matches.\n"
    assert listed() == {}


def test_json_is_ascii_whatever_the_code():
    for code in ("S-1", "Zoë"):
        stored_visit(code, 9, 20)
        stored_visit(code, 2, 20)
    ran = command("changes", "--json")
    assert ran.out.isascii()
    assert [record["subject"] for record in ran.records] == ["S-1", "Zoë"]
