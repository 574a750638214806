"""A result's figures in words, for a file and for a stored result alike."""

from collections.abc import Mapping

from voxpost.report.wording import severity_text
from voxpost.store.queries import Record

RATINGS = {"roughness": "roughness {:.0f}", "breathiness": "breathiness {:.0f}"}
VOWEL = {
    "pitch_hz": "pitch {:.0f} Hz",
    "cpps_db": "CPPS {:.1f} dB",
    "hnr_db": "HNR {:.1f} dB",
    "jitter_percent": "jitter {:.2f}%",
    "shimmer_percent": "shimmer {:.1f}%",
    "waver_hz": "waver {:.1f} Hz by {waver_cents:.0f} cents",
}
SPEECH = {
    "speech_cpps_db": "CPPS {:.1f} dB",
    "speech_pitch_hz": "pitch {:.0f} Hz",
    "speech_pitch_sd_hz": "deviation {:.0f} Hz",
    "speech_pitch_low_hz": "range {:.0f} to {speech_pitch_high_hz:.0f} Hz",
}


def figure_lines(record: Record) -> list[tuple[str, str]]:
    """A label and a text for each group of figures that the record has."""
    severity = [severity_text(record), *known_figures(record, RATINGS)]
    lines = {
        "Severity": ", ".join(filter(None, severity)),
        "AVQI": ", ".join(
            known_figures(record, {"avqi": "{:.2f} (reads about 0.3 low at 16 kHz)"})
        ),
        "Vowel": ", ".join(known_figures(record, VOWEL)),
        "Speech": ", ".join(known_figures(record, SPEECH)),
        "Longest note": ", ".join(known_figures(record, {"mpt_s": "{:.1f} s"})),
    }
    return [(label, text) for label, text in lines.items() if text]


def known_figures(record: Record, layouts: Mapping[str, str]) -> list[str]:
    known = (key for key in layouts if record.get(key) is not None)
    return [layouts[key].format(record[key], **record) for key in known]
