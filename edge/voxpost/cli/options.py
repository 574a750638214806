"""Options that several commands share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

SIDES = {"left": 0, "right": 1}


class _Once(argparse.Action):
    """argparse keeps the last of two values, where a user may well have meant both."""

    def __call__(
        self, parser: argparse.ArgumentParser, given: argparse.Namespace, value: Any, _: Any = None
    ) -> None:
        if getattr(given, self.dest) is not None:
            raise argparse.ArgumentError(self, "may be given only once")
        setattr(given, self.dest, value)


def add_once(
    parser: "argparse._ActionsContainer",
    option: str,
    metavar: str,
    parse: Callable[[str], Any],
    meaning: str,
) -> None:
    parser.add_argument(option, metavar=metavar, type=parse, action=_Once, help=meaning)


def add_bearing_option(parser: "argparse._ActionsContainer", meaning: str) -> None:
    add_once(parser, "--bearing", "DEG", bearing, meaning)


def add_channel_option(parser: "argparse._ActionsContainer") -> None:
    meaning = "left, right, or a number from 0 (default: the strongest)"
    add_once(parser, "--channel", "N", channel, meaning)


def add_array_options(parser: "argparse._ActionsContainer", *, required: bool = False) -> None:
    """`voxpost.audio.detection.choose_board` takes what they give."""
    choice = parser.add_mutually_exclusive_group(required=required).add_argument
    choice("--board", metavar="NAME", help="a shipped board")
    choice("--array", metavar="FILE", type=Path, help="a TOML file of positions, or ODAS's .cfg")


def add_card_options(
    parser: argparse.ArgumentParser, title: str = "with no service running"
) -> None:
    group = parser.add_argument_group(title)
    add_array_options(group)
    group.add_argument("--device", metavar="PCM", help="an ALSA device, in place of the board's")


def number_from(lowest: float, highest: float = math.inf) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not lowest <= (value := float(text)) <= highest:
            raise argparse.ArgumentTypeError(f"must be from {lowest:g} to {highest:g}")
        return value

    return number


def bearing(text: str) -> float:
    return number_from(-360, 360)(text) % 360


def channel(text: str) -> int:
    if not text.isdecimal() and text.lower() not in SIDES:
        raise argparse.ArgumentTypeError("must be left, right, or a number from 0")
    return int(SIDES.get(text.lower(), text))
