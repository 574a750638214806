"""Say how the device is doing, at once, with the service up or down.

The exit status is 0 if all is well, 1 if the service has a fault, and 3 if it
is not running.

example:
  voxpost status
"""

import argparse
import time
from dataclasses import asdict

from voxpost import __version__
from voxpost.base.errors import VoxpostError
from voxpost.cli.console import add_json_option, show
from voxpost.cli.views.status import status_page
from voxpost.doctor.vitals import read_vitals
from voxpost.service.client import service_status
from voxpost.service.wire import Message
from voxpost.store.database import open_database
from voxpost.store.queries import last_result

EXIT_STATUS = {"running": 0, "stopped": 3}
STOPPED = {"state": "stopped", "reason": "the service is not running"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_json_option(parser)


def run(args: argparse.Namespace) -> int:
    status = {
        **(_service() or STOPPED),
        "command_version": __version__,
        "time": time.strftime("%Y-%m-%d %H:%M %Z"),
        "machine": asdict(read_vitals()),
        **_stored(),
    }
    show(status, status_page(status), as_json=args.json)
    return EXIT_STATUS.get(status["state"], 1)


def _service() -> Message | None:
    try:
        return service_status()
    except VoxpostError as error:
        return {"state": "unreachable", "reason": str(error)}


def _stored() -> Message:
    """A damaged store is one more thing to report, and no reason to report nothing."""
    try:
        with open_database() as database:
            return {"last_result": last_result(database), "store_error": None}
    except VoxpostError as error:
        return {"last_result": None, "store_error": str(error)}
