"""The charts of one result."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.timing import RATE
from voxpost.report.markup import Markup, tag
from voxpost.report.plotting import Scale, box, chart, dot, label, line
from voxpost.store.queries import Record
from voxpost.voice.gsts import band_centres_hz

ZONES = ("typical", "unsure", "refer")
GSTS_TITLES = ("NR: range", "NAD: absolute change", "NED: Euclidean change", "MCS: similarity")
GSTS_TICKS_HZ = {100: "0.1", 500: "0.5", 1500: "1.5", 4000: "4 kHz"}
NARROWEST_LABELLED_ZONE = 45
MOST_DATES = 4


def probability_scale(median: float, takes: list[float], thresholds: Sequence[float]) -> Markup:
    x, edges = Scale(0, 1, 14, 686), (0, *thresholds, 1)
    shapes = []
    for zone, (low, high) in zip(ZONES, pairwise(edges), strict=True):
        shapes.append(box(f"zone.{zone}", x(low), x(high), 22, 40))
        if x(high) - x(low) > NARROWEST_LABELLED_ZONE:
            shapes.append(label(zone, x((low + high) / 2), 54, f"middle.strong.{zone}"))
    shapes += [label(f"{edge:.2g}", x(edge), 54) for edge in edges]
    shapes += [line("marker", [(x(median), 17), (x(median), 43)])]
    shapes += [dot("take", x(take), 31, 4) for take in takes]
    shapes += [label(f"{median:.2f}", x(median), 13, "middle.large")]
    return chart(700, 58, f"Probability {median:.2f}, against the thresholds", *shapes)


def range_bar(
    value: float, takes: list[float], healthy: tuple[float, float], flagged: bool
) -> Markup:
    """The healthy range is the middle half. A value far outside it stops at the edge."""
    low, high = healthy
    x = Scale(low - (high - low) / 2, high + (high - low) / 2, 6, 194)
    return chart(
        200,
        14,
        "The value against the healthy range",
        line("axis", [(6, 7), (194, 7)]),
        box("healthy", x(low), x(high), 1, 13),
        line("marker", [(x(min(takes)), 7), (x(max(takes)), 7)]),
        dot("flagged" if flagged else "value", x(value), 7, 4.5),
    )


def gsts_panels(takes: Floats, healthy: tuple[Floats, Floats]) -> Markup:
    """`takes` is (takes, bands, measures), and each edge of `healthy` is (bands, measures)."""
    panels = (
        _gsts_panel(title, takes[..., k], healthy[0][:, k], healthy[1][:, k])
        for k, title in enumerate(GSTS_TITLES)
    )
    return tag("div.row", *panels)


def trend(history: list[Record], thresholds: Sequence[float]) -> Markup:
    """Oldest first, evenly spaced. The last is this result."""
    x, y = Scale(0, len(history) - 1, 56, 306), Scale(0, 1, 104, 6)
    edges = (0, *thresholds, 1)
    zones = zip(ZONES, pairwise(edges), strict=True)
    shapes = [box(f"zone.{zone}", 26, 336, y(low), y(high)) for zone, (low, high) in zones]
    shapes += [label(f"{edge:.2g}", 23, y(edge) + 3, "end") for edge in edges]
    points = [(x(k), y(result["probability"])) for k, result in enumerate(history)]
    shapes += [line("median", points), *(dot("take", *point, 3) for point in points[:-1])]
    shapes += [dot("value", *points[-1], 4.5)]
    step = -(-len(history) // MOST_DATES)
    for k in range(len(history) - 1, -1, -step):
        shapes.append(
            label(history[k]["time"][:10] + "?" * (not history[k]["clock_set"]), x(k), 117)
        )
    return chart(340, 120, "The subject's probability at each screening", *shapes)


def _gsts_panel(title: str, takes: Floats, low: Floats, high: Floats) -> Markup:
    least, most = min(takes.min(), low.min()), max(takes.max(), high.max())
    x, y = Scale(0, takes.shape[1] - 1, 28, 166), Scale(float(least), float(most), 84, 18)

    def points(values: Floats) -> list[tuple[float, float]]:
        return [(x(band), y(value)) for band, value in enumerate(values.tolist())]

    return chart(
        170,
        100,
        title,
        label(title, 28, 10, "strong"),
        line("healthy", [*points(low), *reversed(points(high))]),
        line("axis", [(28, 16), (28, 86), (166, 86)]),
        *(line("faint", points(take)) for take in takes),
        line("median", points(np.median(takes, axis=0))),
        *(label(_short(float(edge)), 25, y(float(edge)) + 3, "end") for edge in (least, most)),
        *_frequency_ticks(x),
    )


def _short(value: float) -> str:
    return f"{value:.0f}" if value >= 10 else f"{value:.2f}"


def _frequency_ticks(x: Scale) -> Iterator[Markup]:
    centres_hz = band_centres_hz(RATE)
    for frequency_hz, text in GSTS_TICKS_HZ.items():
        band = float(np.interp(frequency_hz, centres_hz, np.arange(len(centres_hz))))
        yield label(text, x(band), 97)
