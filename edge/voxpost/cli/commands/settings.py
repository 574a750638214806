"""Check the settings file, and show what it sets.

The board, array file and models that it names are loaded too. --apply then
restarts the service with it, which needs no sudo.

example:
  voxpost settings --apply
"""

import argparse
import json
from pathlib import Path

from voxpost.base.errors import VoxpostError
from voxpost.base.resources import data_path
from voxpost.cli.console import add_json_option, emit
from voxpost.service.checks import check_settings
from voxpost.service.client import Client
from voxpost.settings.paths import settings_path
from voxpost.settings.schema import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("file", nargs="?", type=Path, help="check this file, not the service's")
    choice.add_argument("--apply", action="store_true", help="restart the service if all is well")
    choice.add_argument("--template", action="store_true", help="print a commented file")
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    if args.template:
        template = data_path("systemd", "voxpost.toml").read_text()
        emit({"template": template}, template.rstrip(), as_json=args.json)
        return 0
    settings = check_settings(args.file)
    if args.apply:
        try:
            Client().request("restart")
        except VoxpostError as error:
            raise VoxpostError(f"the settings are valid, but {error}") from error
    path = args.file or settings_path()
    lines = [f"{path} is valid." if path.exists() else f"There is no {path}.", *_changes(settings)]
    lines += ["The service is restarting."] if args.apply else []
    emit({"file": str(path), "settings": settings.as_dict()}, "\n".join(lines), as_json=args.json)
    return 0


def _changes(settings: Settings) -> list[str]:
    defaults = Settings().as_dict()
    changes = [
        f"  {section}.{key} = {json.dumps(value, ensure_ascii=False)}"
        for section, values in settings.as_dict().items()
        if isinstance(values, dict)
        for key, value in values.items()
        if value != defaults[section][key]
    ]
    return [*changes, f"Everything{' else' * bool(changes)} is at its default."]
