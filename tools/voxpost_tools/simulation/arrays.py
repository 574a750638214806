"""Random geometries of microphone arrays."""

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.direction.geometry import Layout, unit_vectors
from voxpost_tools.simulation.draws import Random, log_uniform

#: How often each number of microphones is drawn.
COUNTS = {2: 6, 3: 5, 4: 30, 5: 5, 6: 15, 7: 20, 8: 15, 10: 1.5, 12: 1.5, 16: 1}


def random_array(rng: Random) -> Floats:
    """2 to 16 positions: rings, lines, solids and scatters, mostly the size of a HAT."""
    shares = np.array(list(COUNTS.values()))
    count = int(rng.choice(list(COUNTS), p=shares / shares.sum()))
    shape = [_ring, _line, _scatter, _solid][rng.choice(4, p=[0.45, 0.12, 0.1, 0.33])]
    points = _line(rng, 2) if count == 2 else shape(rng, count)
    sizes_m = (0.055, 0.15) if rng.random() < 0.8 else (0.035, 0.8)
    span_m = log_uniform(rng, *sizes_m)
    turn = unit_vectors(rng.uniform(0, 360) + np.array([0, 90]))
    positions_m: Floats = points @ np.vstack([turn, [0, 0, 1]]) * span_m / Layout(points).span_m
    return np.asarray(positions_m - positions_m.mean(axis=0))


def _ring(rng: Random, count: int) -> Floats:
    """Evenly spaced, perhaps round a central microphone, perhaps with a dead one left out."""
    centred = int(count > 4 and rng.random() < 0.5)
    places = count - centred + (rng.random() < 0.15)
    ring = unit_vectors(np.arange(count - centred) * 360 / places)
    return np.vstack([ring, np.zeros((centred, 3))])


def _line(rng: Random, count: int) -> Floats:
    gaps = rng.uniform(0.4, 1, count) if rng.random() < 0.3 else np.ones(count)
    return np.outer(np.cumsum(gaps), [1, 0, 0])


def _scatter(rng: Random, count: int) -> Floats:
    """Level but irregular; or, at times, upright like a panel on a wall."""
    points = _ring(rng, count) * rng.uniform(0.4, 1, (count, 1)) * [1, rng.uniform(0.5, 1), 0]
    points[:, :2] += rng.normal(0, 0.1, (count, 2))
    return np.asarray(points[:, [0, 2, 1]] if rng.random() < 0.15 else points)


def _solid(rng: Random, count: int) -> Floats:
    """Spread over a sphere at any tilt, perhaps round a central microphone, perhaps with gaps."""
    centred = int(count > 4 and rng.random() < 0.5)
    points = rng.standard_normal((count - centred + rng.choice([0, 0, 0, 1, 2]), 3))
    for _ in range(rng.choice([3, 20])):
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        apart = points[:, None] - points
        points += 0.3 * (apart / (np.linalg.norm(apart, axis=2, keepdims=True) ** 3 + 0.1)).sum(1)
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return np.vstack([points[: count - centred], np.zeros((centred, 3))])
