"""The single rows of a live feed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native, _notes
from ._cells import Floats, array_of, reading_of
from ._columns import Column, Columns, columns_of, names_of
from ._tables import Layout
from ._times import clock_of

MOST_KEY_SETS = 1000
"""The sets of keys whose places are remembered."""


class Row(NamedTuple):
    """A row for the engine, with the time and the stream that it has in itself."""

    readings: Floats
    time: Any = None
    stream: Any = None


class Places(NamedTuple):
    """Where things are among the values of a mapping with certain keys."""

    sensors: list[int | None]
    time: int | None
    """That of the column which the model remembers."""
    stream: int | None
    others: dict[int, str]
    """The keys that may hold a time, the likeliest first."""


class RowReader:
    """Reads rows as `foreshock watch` reads JSON objects: an absent key is a missing value."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._words = [layout.words(sensor) for sensor in layout.sensors]
        self._places: dict[tuple[Any, ...], Places] = {}
        self._has_had_names = False

    def read(self, row: Any) -> Row:
        """Takes a sequence, a mapping, a pandas series or a frame of one row."""
        if isinstance(row, np.ndarray):
            return Row(self._by_position(array_of(row).ravel()))
        if (columns := columns_of(row)) is not None:
            return self._from_frame(columns)
        if hasattr(row, "keys"):
            cells = row.tolist() if hasattr(row, "tolist") else list(row.values())
            # The name of a series is its label in the frame that it came from.
            return self._from_mapping(tuple(row.keys()), cells, getattr(row, "name", None))
        return Row(self._from_sequence(row))

    def _from_sequence(self, cells: Any) -> Floats:
        is_flat_list = isinstance(cells, list | tuple) and not (cells and np.ndim(cells[0]) > 0)
        readings = np.array([reading_of(cell) for cell in cells]) if is_flat_list else array_of(cells).ravel()
        return self._by_position(readings)

    def _by_position(self, readings: Floats) -> Floats:
        has_columns_left_out = len(readings) == len(self._layout.offered) != len(self._layout.sensors)
        return readings[self._layout.positions_among(len(readings))] if has_columns_left_out else readings

    def _from_frame(self, frame: Columns) -> Row:
        if any(len(column.cells) != 1 for column in frame.columns):
            raise ValueError("`push` takes one row; give several to `Monitor.score`")
        labels = tuple(level.cells[0] for level in frame.index)
        return self._from_mapping(tuple(frame.labels), [column.cells[0] for column in frame.columns], labels)

    def _from_mapping(self, keys: tuple[Any, ...], cells: Sequence[Any], label: Any) -> Row:
        places = self._places.get(keys) or self._find_places(keys)
        pairs = zip(places.sensors, self._words, strict=True)
        readings = np.array([np.nan if place is None else reading_of(cells[place], words) for place, words in pairs])
        stream = None if places.stream is None else cells[places.stream]
        return Row(readings, _time_of(places, cells, label), stream)

    def _find_places(self, keys: tuple[Any, ...]) -> Places:
        layout = self._layout
        names = names_of(keys)
        sensors: list[int | None]
        if layout.takes_by_position(keys):
            sensors = [*layout.positions_among(len(keys))]
        else:
            sensors = _native.find_any_columns(names, layout.sensors)
        if not self._has_had_names:
            self._check_first(names, sensors)
        time = _place_of(layout.time_column, names)
        stream = _place_of(layout.stream_column, names)
        taken = {*sensors, stream}
        free = [place for place in range(len(names)) if place not in taken]
        # One row cannot show which of several times changes, so a name such as `time` decides.
        free.sort(key=lambda place: not _counts_time(names[place], 1))
        others = {place: names[place] for place in free}
        if len(self._places) == MOST_KEY_SETS:
            self._places.clear()
        return self._places.setdefault(keys, Places(sensors, time, stream, others))

    def _check_first(self, names: list[str], sensors: list[int | None]) -> None:
        """Refuses a feed whose first row has none of the sensors, since it is likely the wrong one."""
        if all(place is None for place in sensors):
            # This fails, and names the key that comes nearest.
            _native.find_columns(names, self._layout.sensors)
        self._has_had_names = True
        if absent := self._layout.sensors_without(sensors):
            _notes.warn([f"not in the input so far, and missing until they come: {absent}"])


def _place_of(name: str | None, names: list[str]) -> int | None:
    return None if name is None else _native.find_any_columns(names, [name])[0]


def _time_of(places: Places, cells: Sequence[Any], label: Any) -> Any:
    """The time that a row has in itself: a date before a number, as in a file."""
    if places.time is not None:
        return cells[places.time]
    label_levels = label if isinstance(label, tuple) else (label,)
    candidates = [*label_levels, *(cells[place] for place in places.others)]
    dates = [cell for cell in candidates if clock_of(cell) == "date"]
    times_of_day = [cell for cell in candidates if clock_of(cell) == "time of day"]
    if dates and times_of_day:
        day = str(dates[0]).replace("T", " ").split()[0]
        return f"{day} {times_of_day[0]}"
    numbers = (cells[place] for place, name in places.others.items() if _counts_time(name, cells[place]))
    return next(iter(dates or times_of_day or numbers), None)


def _counts_time(name: str, cell: Any) -> bool:
    # One number cannot show that it rises, so a name such as `Cycle time` is not enough: the pair here falls.
    number = reading_of(cell)
    return Column(name, np.array([number + 1, number])).role() == "time"
