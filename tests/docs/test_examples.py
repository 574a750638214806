"""Every example in the manual is run, or else is listed here with the reason, and parsed."""

import ast
import re
import shutil

import pytest

from tests.docs import parsing
from tests.docs.manual import MANUAL, PAGES, ROOT, examples, mentions, name_of
from tests.docs.reader import Reader, write_manifest

pytestmark = pytest.mark.native

#: Pages whose examples need a setting of their own, and the tests that run them.
RUN_ELSEWHERE = {
    "docs/reference/fleet.md": "tests/test_technicians_round.py",
    "docs/reference/architecture.md": "tests/session/test_new_task.py",
}
#: How a command starts, why it cannot run here, and what checks it instead.
ONLY_PARSED = (
    ("voxpost-tools train", "takes minutes or hours", parsing.parse_ours),
    ("voxpost-tools (evaluate|reproduce|bench)", "needs corpora or peers", parsing.parse_ours),
    (r"\./bootstrap", "installs packages, and starts this very suite", parsing.parse_bootstrap),
    (r"\S+/pip ", "compiles or downloads every library", parsing.parse_pip),
    ("python3 -m venv", "is slow, and only serves that pip", parsing.parse_shell),
    (r"VOXPOST_SOAK=", "takes hours", parsing.parse_paths),
    (r"python edge/", "rebuilds the kernels under the other tests", parsing.parse_paths),
    (r"\. \.venv/", "needs the checkout's own environment", parsing.parse_shell),
    (r"sudo (reboot|apt-mark)", "changes this machine", parsing.parse_shell),
    (r"git clone|cd seeed-voicecard", "fetches and installs a driver", parsing.parse_shell),
)
NOT_RUNNABLE = {"text", "json", "csv"}


def parser_for(line):
    return next((parse for start, _, parse in ONLY_PARSED if re.match(start, line)), None)


def without_numbers(text):
    """They differ a little between machines, and so move the ends of lines."""
    return " ".join(re.sub(r"-?\d[\d.]*", "0", text).split())


def follow(reader, text):
    shown = list(examples(text))
    if any(re.match("voxpost (results|changes)", source) for _, source, _ in shown):
        reader.store_results()
    for language, source, _ in shown:
        if language == "csv" and source.startswith("file,subject"):
            write_manifest(source)
    for language, source, transcript in shown:
        if language == "sh" and parser_for(source):
            reader.pretend_to_train(source)
        elif language == "sh":
            printed = without_numbers(reader.run_shell(source))
            for passage in transcript.split("[...]"):
                assert without_numbers(passage) in printed
        elif language not in NOT_RUNNABLE:
            {"python": reader.run_python, "toml": reader.run_toml}[language](source)


def has_examples(page):
    shown = examples(page.read_text())
    runnable = (kind not in NOT_RUNNABLE and not parser_for(source) for kind, source, _ in shown)
    return name_of(page) not in RUN_ELSEWHERE and any(runnable)


@pytest.fixture
def reader(tmp_path, monkeypatch, fake_microphone, start_service, settings_file):
    return Reader(tmp_path, monkeypatch, fake_microphone, start_service, settings_file)


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name_of)
def test_the_examples_run_in_order(page, reader):
    text = page.read_text()
    if re.search("^(from voxpost_tools|voxpost-tools simulate)", text, re.MULTILINE):
        pytest.importorskip("sklearn")
    if "sudo .venv/bin/voxpost install" in text and not shutil.which("dtc"):
        pytest.skip("needs dtc")
    follow(reader, text)


@pytest.mark.parametrize("tools", [False, True], ids=["runtime", "tools"])
def test_the_other_commands_parse(tools):
    """Those that are listed above, those that the prose mentions, and the examples of --help."""
    if tools:
        pytest.importorskip("sklearn")
    texts = [page.read_text() for page in PAGES]
    for line in {source for text in texts for kind, source, _ in examples(text) if kind == "sh"}:
        if ("voxpost-tools" in line) == tools and (parse := parser_for(line)):
            parse(line)
    for span in {span for text in texts for span in mentions(text)}:
        if ("voxpost-tools" in span) == tools:
            parsing.parse_ours(span, whole=False)
    commands = "tools/voxpost_tools/commands" if tools else "edge/voxpost/cli/commands"
    for module in (ROOT / commands).glob("[a-z]*.py"):
        shown = ast.get_docstring(ast.parse(module.read_text())).partition("\nexample")[2]
        for line in shown.splitlines():
            parsing.parse_ours(line)


def test_the_exceptions_are_all_needed():
    lines = [source for page in MANUAL for _, source, _ in examples(page.read_text())]
    for start, _, _ in ONLY_PARSED:
        assert any(re.match(start, line) for line in lines), start
    for page, test in RUN_ELSEWHERE.items():
        assert page in (ROOT / test).read_text()


@pytest.mark.parametrize(
    "line",
    ["voxpost screen missing.wav", "voxpost screen vowel.wav --sped 2", "false | cat", "sudo true"],
)
def test_a_command_that_does_not_work_fails(reader, line):
    with pytest.raises((AssertionError, SystemExit)):
        follow(reader, f"```sh\n{line}\n```")


def test_a_transcript_that_is_out_of_date_fails(reader):
    with pytest.raises(AssertionError):
        follow(reader, "```console\n$ voxpost encode vowel.wav a.vxp\nPacked it.\n```")


@pytest.mark.parametrize(
    "line", ["voxpost scren", "voxpost restore --chek", "voxpost results --verdict well"]
)
def test_a_mention_that_does_not_parse_fails(line):
    with pytest.raises(AssertionError):
        parsing.parse_ours(line, whole=False)
