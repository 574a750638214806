"""The pipeline as the service drives it, for the benchmarks of time and of instructions."""

from collections.abc import Iterator

from voxpost.base.arrays import Floats
from voxpost.base.timing import HOP_SAMPLES
from voxpost.pipeline import Pipeline
from voxpost.pipeline.events import Event


def hop_by_hop(pipeline: Pipeline, scene: Floats) -> Iterator[Event]:
    for start in range(0, len(scene), HOP_SAMPLES):
        yield from pipeline.feed(scene[start : start + HOP_SAMPLES])
