"""The columns of a pandas frame, a polars frame or an Arrow table, as NumPy arrays. None of those is required."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._cells import readings_of


@dataclass
class Column:
    """A column, or the row labels of a pandas frame."""

    name: str
    cells: NDArray[Any]
    """Times that have a zone are in UTC."""
    local_times: NDArray[np.datetime64] | None = None
    """For those, what the local clock showed."""
    is_first: bool = False

    def role(self) -> str:
        """What a file's reader would take its numbers for: "sensor", "time", "label" or "other"."""
        numbers = readings_of(self.cells)
        return _native.role_of(self.name, numbers[np.isfinite(numbers)], self.is_first)


@dataclass
class Columns:
    """All of a frame."""

    labels: list[Any]
    columns: list[Column]
    index: list[Column] = field(default_factory=list)
    """The levels of a pandas frame's row labels."""

    def named(self, name: str | None) -> Column | None:
        """The column or the index with this name, whatever its case or padding."""
        if name is None:
            return None
        candidates = [*self.columns, *self.index]
        [position] = _native.find_any_columns([column.name for column in candidates], [name])
        return None if position is None else candidates[position]


def columns_of(data: Any) -> Columns | None:
    """None for what has no named columns, such as an array."""
    index = []
    if hasattr(data, "column_names"):
        labels = data.column_names
        series = data.columns
    elif hasattr(data, "get_columns"):
        labels = data.columns
        series = data.get_columns()
    elif hasattr(data, "collect_schema"):
        raise TypeError("a lazy frame has no rows yet; call its `collect()`")
    elif hasattr(data, "columns"):
        labels = list(data.columns)
        series = [column for _, column in data.items()]
        index = [_index_level(data.index.get_level_values(level)) for level in range(data.index.nlevels)]
    else:
        return None
    columns = [column_of(own, name) for own, name in zip(series, names_of(labels), strict=True)]
    if columns:
        columns[0].is_first = True
    return Columns(labels, columns, index)


def _index_level(level: Any) -> Column:
    column = column_of(level, "" if level.name is None else str(level.name))
    column.is_first = True
    return column


def column_of(series: Any, name: str = "") -> Column:
    """A column of any of those libraries, or any other sequence."""
    library = type(series).__module__.partition(".")[0]
    if library == "pandas":
        return _from_pandas(series, name)
    if library == "polars":
        has_zone = getattr(series.dtype, "time_zone", None) is not None
        return Column(name, series.to_numpy(), series.dt.replace_time_zone(None).to_numpy() if has_zone else None)
    if library == "pyarrow" and getattr(series.type, "tz", None) is not None:
        import pyarrow.compute

        return Column(name, np.asarray(series), np.asarray(pyarrow.compute.local_timestamp(series)))
    # Without `object`, NumPy would bring a list's items to one type.
    return Column(name, np.asarray(series, dtype=object if isinstance(series, list | tuple) else None))


def _from_pandas(series: Any, name: str) -> Column:
    if isinstance(series.dtype, np.dtype):
        return Column(name, np.asarray(series.values))
    if getattr(series.dtype, "tz", None) is not None:
        return Column(name, np.asarray(series.array.tz_convert(None)), np.asarray(series.array.tz_localize(None)))
    if hasattr(series.array, "to_timestamp"):
        return Column(name, np.asarray(series.array.to_timestamp()))
    if series.dtype.kind in "biuf" and series.hasnans:
        return Column(name, series.to_numpy(dtype=np.float64, na_value=np.nan))
    return Column(name, series.to_numpy())


def are_positions(labels: Sequence[Any]) -> bool:
    """Whether `labels` are 0, 1, 2 and so on, as pandas gives to the columns of a file without a header."""
    return list(labels) == list(range(len(labels)))


def names_of(labels: Sequence[Any]) -> list[str]:
    """Labels as text. Foreshock numbers columns without a name from 1."""
    if are_positions(labels):
        return numbered_names(len(labels))
    if all(isinstance(label, int | np.integer) for label in labels):
        raise ValueError(
            "whole numbers as labels could be names or positions; use `rename(columns=str)` or `to_numpy()`"
        )
    return [str(label) for label in labels]


def numbered_names(count: int) -> list[str]:
    """The names of columns that have none."""
    return [str(number) for number in range(1, count + 1)]
