"""Finding the rows' times, and handing them to the engine, which reads them as it reads a file's."""

import datetime
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._cells import Floats
from ._columns import Column

CELLS_TO_TRY = 10
"""A column of text holds times if one of this many first cells is one."""
CELLS_TO_COMPARE = 1000
"""Of several columns of times, this many first cells show which changes most."""
NO_TIME = ("", "None", "NaT", "nan", "<NA>")
"""How the libraries write a missing value."""


@dataclass
class Dates:
    seconds: Floats
    """What the clock showed, counted from 1970."""
    utc_offsets: Floats | None
    """The seconds by which that clock is ahead of UTC, if that is known."""


@dataclass
class Numbers:
    numbers: Floats
    """Unix time in any unit, or the time since a start."""


@dataclass
class Texts:
    texts: list[str]


Times = Dates | Numbers | Texts


def times_in(column: Column) -> Times:
    """The times in a column of any type."""
    cells = column.cells
    if column.local_times is not None:
        return Dates(_seconds(column.local_times - np.datetime64(0, "s")), _seconds(column.local_times - cells))
    if cells.dtype.kind == "M":
        return Dates(_seconds(cells - np.datetime64(0, "s")), None)
    if cells.dtype.kind == "m":
        return Numbers(_seconds(cells))
    if cells.dtype.kind in "iuf":
        return Numbers(cells.astype(np.float64))
    return Texts([cell if isinstance(cell, str) else time_text(cell) or "" for cell in cells.tolist()])


def _seconds(durations: NDArray[Any]) -> Floats:
    return np.asarray(durations / np.timedelta64(1, "s"))


def time_text(cell: Any) -> str | None:
    """One time as a file would have it, or None for a missing one."""
    if isinstance(cell, np.timedelta64):
        cell = cell / np.timedelta64(1, "s")
    elif isinstance(cell, datetime.timedelta):
        cell = cell.total_seconds()
    text = str(cell)
    return None if text in NO_TIME else text


def clock_of(cell: Any) -> str | None:
    """Whether a cell is a "date", with or without its time, or only a "time of day". Any other cell gives None."""
    if isinstance(cell, datetime.date | np.datetime64):
        return "date"
    if isinstance(cell, datetime.time):
        return "time of day"
    return _native.clock_of(cell) if isinstance(cell, str) else None


def column_clock(column: Column) -> str | None:
    """The same for a column."""
    if column.cells.dtype.kind not in "MOU":
        return None
    return next(filter(None, map(clock_of, column.cells[:CELLS_TO_TRY])), None)


def find_times(candidates: Sequence[Column]) -> Times | None:
    """The times among columns that are no sensors, chosen as in a file.

    Of several columns, it is one that changes most, and dates go before numbers. A date and a time of day are joined.
    """
    dates = [column for column in candidates if column_clock(column) == "date"]
    times_of_day = [column for column in candidates if column_clock(column) == "time of day"]
    numbers = [column for column in candidates if _counts_time(column)]
    columns = [*dates, *times_of_day, *numbers]
    if not columns:
        return None
    changes = [len(set(column.cells[:CELLS_TO_COMPARE].tolist())) for column in columns]
    best = next(column for column, own in zip(columns, changes, strict=True) if own >= 0.75 * max(changes))
    if dates and column_clock(best) == "time of day":
        return joined_times(dates[0], best)
    return times_in(best)


def _counts_time(column: Column) -> bool:
    if column.cells.dtype.kind == "m":
        return column.is_first or Column(column.name, _seconds(column.cells)).role() == "time"
    # The row labels of pandas have no name, and mostly just count the rows.
    return column.cells.dtype.kind in "iuf" and column.name != "" and column.role() == "time"


def joined_times(dates: Column, times_of_day: Column) -> Times:
    """The times of a file that has the day in one column, and the time of day in another."""
    days = dates.cells.astype("datetime64[D]") if dates.cells.dtype.kind == "M" else dates.cells
    return Texts([f"{day} {time}" for day, time in zip(days.tolist(), times_of_day.cells.tolist(), strict=True)])
