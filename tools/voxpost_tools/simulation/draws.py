"""Random draws."""

import zlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np

from voxpost.base.arrays import Floats

Item = TypeVar("Item")
Random = np.random.Generator
Range = tuple[float, float]
#: Draws a sound of so many samples.
Source = Callable[[Random, int], Floats]


def seeded(path: Path, purpose: str) -> Random:
    """A generator for one file, which does not depend on the other files or on their order."""
    return np.random.default_rng(zlib.crc32(f"{purpose} {path.stem}".encode(errors="replace")))


def choose(rng: Random, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
