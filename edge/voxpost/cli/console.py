"""What commands print: text for people, or one JSON object a line."""

import argparse
import json
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

PROGRESS_DELAY_S = 1.0

Item = TypeVar("Item")


def add_json_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")


def add_force_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--force", action="store_true", help="replace an existing output file")


def emit(record: Mapping[str, Any], text: str, *, as_json: bool) -> None:
    show(record, text if as_json else printable(text), as_json=as_json)


def show(record: Mapping[str, Any], styled: str, *, as_json: bool) -> None:
    """Print one result at once, for a pipe. Unlike `emit`, it takes text that is already safe."""
    print(json.dumps(record, allow_nan=False) if as_json else styled, flush=True)


def print_error(message: str) -> None:
    """One line on standard error."""
    print("voxpost:", printable(message.replace("\n", " ")), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """Escape control characters and undecodable bytes, which a file's name may hold."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def with_progress(items: Iterable[Item], total: int | None, unit: str) -> Iterable[Item]:
    """Show a bar on a terminal, once the job has proved to be long."""
    if not sys.stderr.isatty():
        return items
    return _bar(iterable=items, total=total, unit=unit)  # type: ignore[no-any-return]


def audio_progress(blocks: Iterable[Any], seconds: float | None, rate: int) -> Iterator[Any]:
    """The same for blocks of samples, counted in seconds of audio."""
    if not sys.stderr.isatty() or seconds is None:
        yield from blocks
        return
    layout = "{l_bar}{bar}| {n:.0f}/{total:.0f} s of audio, {remaining} left"
    with _bar(total=seconds, bar_format=layout) as bar:
        for block in blocks:
            yield block
            bar.update(min(len(block) / rate, seconds - bar.n))


def _bar(**options: Any) -> Any:
    from tqdm import tqdm

    return tqdm(delay=PROGRESS_DELAY_S, leave=False, **options)
