"""Names for the array types in signatures."""

from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.floating[Any]]]
Complexes: TypeAlias = np.ndarray[Any, np.dtype[np.complexfloating[Any, Any]]]
Integers: TypeAlias = np.ndarray[Any, np.dtype[np.integer[Any]]]
Flags: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]


def decibels(power: Any) -> Any:
    """A power, or an array of them, in dB. Silence reads -200."""
    return 10 * np.log10(np.maximum(power, 1e-20))
