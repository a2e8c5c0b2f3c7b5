"""From cells of any type to readings."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Words = Mapping[str, float]
"""The reading that each word of a two-state signal stands for, by the word in lower case."""

SWITCH_WORDS: Words = {"on": 1, "true": 1, "off": 0, "false": 0}
COMPLEX = "Complex data not supported: readings must be real numbers"


def reading_of(cell: Any, words: Words = SWITCH_WORDS) -> float:
    """A cell's reading, or NaN if it is neither a number nor one of the `words`."""
    try:
        return float(cell)
    except (TypeError, ValueError):
        return words.get(cell.strip().lower(), np.nan) if isinstance(cell, str) else np.nan


def readings_of(cells: NDArray[Any], words: Words = SWITCH_WORDS) -> Floats:
    """A column's readings. Text and times are missing values."""
    if cells.dtype.kind in "biuf":
        return cells.astype(np.float64, copy=False)
    if cells.dtype.kind in "Mm":
        return np.full(len(cells), np.nan)
    if cells.dtype.kind == "c":
        raise ValueError(COMPLEX)
    numbers = _each_reading(cells, {})
    # As in a file, words are a signal only in a column that has no other numbers.
    is_signal = np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()
    return _each_reading(cells, words) if is_signal else numbers


def _each_reading(cells: NDArray[Any], words: Words) -> Floats:
    # Text mostly repeats, and is slow to read.
    texts = {cell for cell in cells if isinstance(cell, str)}
    known = {text: reading_of(text, words) for text in texts}
    return np.array([known[cell] if isinstance(cell, str) else reading_of(cell) for cell in cells], dtype=np.float64)


def array_of(data: Any) -> Floats:
    """The readings in an array, or in nested lists. A masked one is missing."""
    if hasattr(data, "tocsr"):
        raise TypeError("sparse input is not supported: a reading of 0 is a reading. Use `toarray()`")
    if isinstance(data, str | PathLike | Mapping):
        kind = type(data).__name__
        raise TypeError(f"expected a frame or an array, and got a {kind}; pandas or polars makes one of a file or dict")
    if np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(np.float64), np.nan)
    array = np.asarray(data)
    if array.dtype.kind == "c":
        raise ValueError(COMPLEX)
    return array.astype(np.float64, copy=not array.flags.aligned)


def matrix_of(data: Any) -> Floats:
    """The same, which must be rows x sensors."""
    values = array_of(data)
    if values.ndim != 2:
        raise ValueError(f"expected rows x sensors, and got the shape {values.shape}. Reshape your data")
    return values
