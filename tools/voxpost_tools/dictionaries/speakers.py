"""The speech that the shipped models learn from, and the speakers kept back to choose them."""

from pathlib import Path

from voxpost_tools.corpus import Recording, recordings

CORPORA = ("speech/librispeech", "speech/emodb")
# Eight English readers and two German actors.
HELD_OUT = frozenset(["03", "08", "103", "200", "2893", "3723", "460", "5867", "7078", "8123"])


def speech_recordings(data: Path, *, held_out: bool) -> list[Recording]:
    rows = [row for corpus in CORPORA for row in recordings(data, corpus)]
    return [row for row in rows if (row.speaker in HELD_OUT) == held_out]
