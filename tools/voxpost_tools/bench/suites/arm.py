"""Instructions per second of audio on emulated ARM cores. These are counts, not a Pi's timings.

Run it in the checkout, after `./bootstrap arm64`.
"""

from collections.abc import Iterator

from voxpost_tools.bench import counted, scenes
from voxpost_tools.bench.emulator import run_counted
from voxpost_tools.bench.measure import Options, Row

BOARD = "respeaker-4mic"


def run(options: Options) -> Iterator[Row]:
    seconds = 3 if options.quick else 10
    sounds = {
        "4 microphones, talk": scenes.talking(options.data, BOARD, seconds),
        "4 microphones, quiet room": scenes.quiet(BOARD, seconds),
        f"scoring {seconds} s of speech": scenes.reading(options.data, seconds) / 20,
    }
    for core in ("cortex-a53", "cortex-a72"):
        found = run_counted(counted.__name__, core, BOARD, sounds)
        for name, counts in zip(sounds, found, strict=True):
            total = counts.pop("all") / 1e6
            stages = ", ".join(f"{s} {n / 1e6:.1f}" for s, n in counts.items() if n)
            unit = "million per s" if counts else "million"
            yield Row(f"{core}, {name}", unit, total, note=stages)
