"""Where the settings, the store and the control socket are."""

import os
from pathlib import Path

INSTALLED_SETTINGS = Path("/etc/voxpost/voxpost.toml")
INSTALLED_STATE = Path("/var/lib/voxpost")
INSTALLED_RUNTIME = Path("/run/voxpost")
HIDDEN_FROM_SERVICE = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")

JOIN_GROUP = "join the group voxpost (sudo adduser $USER voxpost), then log in again"


def settings_path() -> Path:
    return Path(os.environ.get("VOXPOST_SETTINGS") or INSTALLED_SETTINGS)


def state_folder() -> Path:
    """VOXPOST_STATE, or the installed service's folder, or else one of the user's own."""
    if moved := os.environ.get("VOXPOST_STATE"):
        return Path(moved).absolute()
    if INSTALLED_STATE.is_dir():
        return INSTALLED_STATE
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state") / "voxpost"


def runtime_folder() -> Path:
    """The socket's folder. Once installed it is in memory, so that it outlives a failed disk."""
    state = state_folder()
    return INSTALLED_RUNTIME if state == INSTALLED_STATE and INSTALLED_RUNTIME.is_dir() else state


def database_path() -> Path:
    return state_folder() / "results.db"


def calibration_path() -> Path:
    return state_folder() / "calibration.toml"


def vowels_folder() -> Path:
    return state_folder() / "vowels"


def archive_folder() -> Path:
    return state_folder() / "archive"


def fixtures_folder() -> Path:
    return state_folder() / "fixtures"


def is_hidden_from_service(path: Path) -> bool:
    return any(map(path.resolve().is_relative_to, HIDDEN_FROM_SERVICE))


def make_private_folder(folder: Path) -> Path:
    """Create a folder of the store, and those above it, for its owner and no other account.

    Inside a folder that is shared with a group, as the installed one is, it is shared too.
    """
    state = state_folder()
    if folder != state and folder.is_relative_to(state):
        make_private_folder(folder.parent)
    if not folder.is_dir():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        if folder != state:
            _copy_permissions(folder.parent, folder)
    return folder


def _copy_permissions(source: Path, folder: Path) -> None:
    parent = source.stat()
    if os.geteuid() == 0:
        # A command run with sudo must not leave a folder that the service cannot use.
        os.chown(folder, parent.st_uid, parent.st_gid)
    folder.chmod(parent.st_mode & 0o2770)
