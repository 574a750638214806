"""The few shapes that the charts are made of, as inline SVG. report.css colours them."""

from collections.abc import Iterable
from dataclasses import dataclass

from voxpost.report.markup import Markup, tag


@dataclass(frozen=True)
class Scale:
    """Maps values from `low` to `high` onto positions from `start` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def __call__(self, value: float) -> float:
        share = (value - self.low) / ((self.high - self.low) or 1)
        return self.start + min(max(share, 0.0), 1.0) * (self.end - self.start)


def chart(width: int, height: int, about: str, *shapes: str | None) -> Markup:
    return tag("svg", *shapes, viewBox=f"0 0 {width} {height}", role="img", aria_label=about)


def box(style: str, x1: float, x2: float, y1: float, y2: float) -> Markup:
    return tag(f"rect.{style}", x=x1, y=min(y1, y2), width=x2 - x1, height=abs(y2 - y1))


def dot(style: str, x: float, y: float, radius: float) -> Markup:
    return tag(f"circle.{style}", cx=x, cy=y, r=radius)


def label(text: str, x: float, y: float, style: str = "middle") -> Markup:
    return tag(f"text.{style}", text, x=x, y=y)


def line(style: str, points: Iterable[tuple[float, float]]) -> Markup:
    return tag(f"polyline.{style}", points=" ".join(f"{x:.1f},{y:.1f}" for x, y in points))
