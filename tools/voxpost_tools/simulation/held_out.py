"""The one list of what no trainer may open. Evaluations take their unseen data from it."""

import zlib

from voxpost_tools.corpus import Recording

CORPORA = ("speech/arctic", "voice/voiced", "rooms/r3vival", "enhance/voicebank_demand")
#: Two actors of EmoDB and eight readers of LibriSpeech.
SPEAKERS = ("03", "08", "103", "200", "2893", "3723", "460", "5867", "7078", "8123")
#: The speakers of held vowels are too many to list, so a hash of their names picks them.
VOWEL_SPEAKERS_ONE_IN = 6
NOISES = ("air_conditioner", "copy_machine", "exercise_bike", "neighbour", "running_tap")
#: Whole classes of ESC-50, by their numbers: some to choose a denoiser on, and others to report.
CHOOSING_CLASSES = {
    6: "hen", 18: "toilet flush", 27: "brushing teeth", 35: "washing machine", 40: "helicopter",
}  # fmt: skip
REPORTING_CLASSES = {
    5: "cat", 17: "pouring water", 25: "footsteps", 34: "can opening", 37: "clock alarm",
    41: "chainsaw", 45: "train", 49: "hand saw",
}  # fmt: skip
#: Those of SPEAKERS that a denoiser is chosen on. The others are for its report.
CHOOSING_SPEAKERS = ("03", "103", "200", "2893", "3723")


def is_held_out(recording: Recording) -> bool:
    if recording.corpus in CORPORA:
        return True
    if recording.corpus.startswith("noise/"):
        return recording.columns["kind"] in NOISES
    if recording.corpus.startswith("voice/"):
        return vowel_speaker_group(recording.speaker) == 0
    return recording.speaker in SPEAKERS


def vowel_speaker_group(speaker: str) -> int:
    """Group 0 is held out."""
    return zlib.crc32(speaker.encode()) % VOWEL_SPEAKERS_ONE_IN
