"""What a result may say, given the subject's age. This module loads no numpy."""

from typing import Any

#: The models know no younger voices.
YOUNGEST_YEARS = 16
ADULTS_ONLY = "No age was given, and what the sound says holds for adults only."
#: Everything that the models say of a voice. The plain measures hold at any age.
SCORES = (
    "probability", "spread", "severity", "severity_low", "severity_high", "roughness",
    "breathiness",
)  # fmt: skip
#: What one task leaves for joining it with the other. They would give a child's scores away.
FOR_JOINING = ("raw_ratings", "avqi_sums", "steadied_odds")


def is_child(age_years: float | None) -> bool:
    return age_years is not None and age_years < YOUNGEST_YEARS


def as_shown(record: dict[str, Any], age_years: float | None) -> dict[str, Any]:
    """Changes a result for its readers. The store keeps the scores, so that an age can change."""
    for key in FOR_JOINING:
        record.pop(key, None)
    if age_years is None:
        if record.get("reason") and record.get("probability") is not None:
            record["reason"] += f" {ADULTS_ONLY}"
    elif age_years < YOUNGEST_YEARS:
        record.update({key: None for key in SCORES if key in record})
        if record.get("sound_verdict") not in (None, "rejected"):
            record["sound_verdict"] = "unsure"
    return record
