import json
import re
from dataclasses import fields, is_dataclass

import pytest

from voxpost.base.errors import VoxpostError
from voxpost.base.resources import data_path
from voxpost.cli.main import main
from voxpost.settings.schema import Settings, load_settings
from voxpost.settings.setup import load_setup

TEMPLATE = data_path("systemd", "voxpost.toml").read_text()
SAMPLE = (
    '[microphone]\nboard = "respeaker-4mic"\n\n[archive]\nkeep_speech = true\nquota_mib = 100\n'
)


def test_the_template_is_the_defaults_and_they_keep_nothing(settings_file):
    settings_file.write_text(TEMPLATE)
    settings = load_settings()
    assert settings == Settings()
    screening = settings.screening
    assert not (screening.unattended or screening.keep_vowels or settings.archive.keep_speech)


def test_every_key_is_in_the_template_and_works_when_uncommented(settings_file):
    sections = [section for section in vars(Settings()).values() if is_dataclass(section)]
    lines = re.findall(r"^# (\w+)( = .*)$", TEMPLATE, re.MULTILINE)
    assert [key for key, _ in lines] == [key.name for part in sections for key in fields(part)]
    for key, rest in lines:
        settings_file.write_text(TEMPLATE.replace(f"# {key}{rest}", f"{key}{rest}"))
        load_settings()


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SAMPLE,
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("archive", "Archive").replace("board", "BOARD"),
        SAMPLE.replace("100", "100.0").rstrip(),
    ],
)
def test_files_as_people_save_them(settings_file, saved):
    settings_file.write_text(SAMPLE)
    clean = load_settings()
    settings_file.write_bytes(saved.encode())
    assert load_settings() == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[screening]\nunatended = true", "'screening.unatended'; did you mean 'unattended' under"),
        ("unattended = true", "did you mean 'unattended' under [screening]"),
        ("[archives]", "did you mean the section [archive]"),
        ("archive = true", "archive is a section"),
        ('[screening]\nunattended = "false"', 'must be true or false, not "false"'),
        ("[archive]\nquota_mib = true", "must be a number"),
        ("[archive]\nquota_mib = nan", "must be from 1 to"),
        ("[panel]\nbrightness_percent = 101", "from 0 to 100, not 101"),
        ("[direction]\nexcluded_sectors_deg = [10, 20]", "each item [a number, a number]"),
        ("[direction]\nexcluded_sectors_deg = [[10, inf]]", "from -360 to 360"),
        ('[microphone]\nboard = "a"\narray = "b"', "both board and array"),
        ("[screening]\nunattended = yes", "line 2"),
        ("[screening]\nunattended = True", "true and false in lower case"),
        ("[microphone]\nboard = respeaker-4mic", "text in straight"),
        ("version = 2", "version 2"),
        ('[microphone]\nboard = "respeaker-4"', "did you mean respeaker-4mic"),
        ('[screening]\nvoice_model = "absent.tflite"', "absent.tflite"),
    ],
)
def test_each_mistake_gets_one_line_that_names_it(settings_file, capsys, text, message):
    settings_file.write_text(text)
    assert main(["settings"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert message in line
    assert str(settings_file) in line


def test_the_command_shows_what_is_set(settings_file, capsys):
    settings_file.write_text(SAMPLE)
    assert main(["settings"]) == 0
    assert "archive.quota_mib = 100" in capsys.readouterr().out
    assert main(["settings", str(settings_file), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["settings"]["archive"]["keep_speech"] is True


def test_paths_start_at_the_file_and_the_mixer_overrides_the_boards(settings_file):
    board = data_path("firmware_cfg", "respeaker-2mic-v2.toml").read_text()
    (settings_file.parent / "mine.toml").write_text(board)
    settings_file.write_text(
        '[microphone]\narray = "mine.toml"\nmixer = [["PGA Capture Volume", 7]]'
    )
    assert load_setup().board.card.mixer[:2] == (("AGC Switch", False), ("PGA Capture Volume", 7))


def test_any_value_in_any_key_is_taken_or_refused_by_name(settings_file):
    values = ["0", "-1", "1e400", "9" * 400, '""', '"\\u0000"', "[]", "[[]]", '[["a", 1.5]]', "{}"]
    values += ["2020-01-01", "true", "[[1, 2, 3]]", "[{a = 1}]"]
    for key, rest in re.findall(r"^# (\w+)( = .*)$", TEMPLATE, re.MULTILINE):
        for value in values:
            settings_file.write_text(TEMPLATE.replace(f"# {key}{rest}", f"{key} = {value}"))
            try:
                json.dumps(load_settings().as_dict(), allow_nan=False)
            except VoxpostError as error:
                assert key in str(error)
