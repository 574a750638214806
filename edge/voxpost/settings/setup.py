"""From the settings to the board and the pipeline that they describe."""

import time
from dataclasses import dataclass, replace
from pathlib import Path

from voxpost.audio.boards import Board
from voxpost.audio.detection import choose_board
from voxpost.base.outputs import is_present
from voxpost.direction.calibration import Calibration, load_calibration
from voxpost.direction.stage import DirectionOptions
from voxpost.pipeline import Pipeline, PipelineOptions
from voxpost.settings.paths import calibration_path
from voxpost.settings.schema import Settings, load_settings


@dataclass(frozen=True)
class Setup:
    settings: Settings
    board: Board
    calibration: Calibration

    def pipeline_options(self) -> PipelineOptions:
        screening, direction = self.settings.screening, self.settings.direction
        direction_options = DirectionOptions(
            excluded_sectors_deg=direction.excluded_sectors_deg,
            fixed_bearing_deg=direction.fixed_bearing_deg,
            calibration=self.calibration,
            model=direction.direction_model,
        )
        return PipelineOptions(screening.unattended, screening.voice_model, direction_options)

    def new_pipeline(self) -> Pipeline:
        return Pipeline(self.board.array, self.pipeline_options(), meter=time.thread_time)


def load_setup(
    settings_file: Path | None = None,
    board: str | None = None,
    array: Path | None = None,
    device: str | None = None,
) -> Setup:
    """`board`, `array` and `device` override the settings."""
    settings = load_settings(settings_file)
    microphone = replace(settings.microphone, device=device or settings.microphone.device)
    if board or array:
        microphone = replace(microphone, board=board, array=array)
    chosen = choose_board(microphone.board, microphone.array)
    # A control keeps its place in the board's order, and takes the settings' value.
    mixer = tuple((dict(chosen.card.mixer) | dict(microphone.mixer)).items())
    chosen = replace(chosen, card=replace(chosen.card, mixer=mixer))
    return Setup(replace(settings, microphone=microphone), chosen, stored_calibration())


def stored_calibration() -> Calibration:
    path = calibration_path()
    return load_calibration(path) if is_present(path) else Calibration()
