"""Finding out, before a restart, whether the service could start with some settings."""

from pathlib import Path

from voxpost.audio.boards import board_names
from voxpost.base.errors import VoxpostError
from voxpost.service.archive import Archive
from voxpost.settings.paths import INSTALLED_SETTINGS, is_hidden_from_service, settings_path
from voxpost.settings.schema import Settings, load_settings
from voxpost.settings.setup import load_setup


def check_settings(file: Path | None = None) -> Settings:
    settings = load_settings(file)
    path, microphone = file or settings_path(), settings.microphone
    # The models can be tried on any board, so none need be attached.
    stand_in = None if microphone.board or microphone.array else board_names()[0]
    try:
        if path.absolute() == INSTALLED_SETTINGS:
            _require_visible(settings)
        load_setup(file, board=stand_in).new_pipeline()
        Archive(settings.archive)
    except VoxpostError as error:
        raise VoxpostError(f"{path}: {error}") from error
    return settings


def _require_visible(settings: Settings) -> None:
    named = settings.microphone.array, settings.screening.voice_model
    for file in filter(None, (*named, settings.direction.direction_model)):
        if is_hidden_from_service(file):
            raise VoxpostError(
                f"the service cannot see {file}; copy it to {INSTALLED_SETTINGS.parent}"
            )
