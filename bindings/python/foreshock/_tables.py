"""From arrays and frames to the tables that the engine takes."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _notes
from ._cells import SWITCH_WORDS, Floats, Words, matrix_of, readings_of
from ._columns import Column, Columns, are_positions, column_of, columns_of
from ._times import Times, find_times, joined_times, times_in

PerRow = str | Collection[Any] | None
"""The name of a column, or a value for each row."""


@dataclass
class Frame:
    """A table for the engine."""

    names: list[str]
    values: Floats
    """rows x names"""
    times: Times | None = None
    streams: list[str] | None = None
    faulty: NDArray[np.bool_] | None = None


@dataclass(frozen=True)
class Layout:
    """Where a model finds its sensors, and each row's time and stream."""

    sensors: list[str]
    offered: list[str]
    """The columns that its fit was offered as sensors. An array may have these, though the fit left some out."""
    time_column: str | None = None
    stream_column: str | None = None
    states: dict[str, Words] = field(default_factory=dict)
    """The words of the sensors that had two in the training file."""

    @classmethod
    def of(cls, model: _native.Model, sensors: list[str], offered: list[str]) -> "Layout":
        """That which a model remembers."""
        recipe = json.loads(model.recipe())
        states: dict[str, Words] = {
            name: {**SWITCH_WORDS, words["off"]: 0, words["on"]: 1} for name, words in recipe["states"].items()
        }
        return cls(sensors, offered, recipe["time"], recipe["stream"], states)

    def words(self, sensor: str) -> Words:
        """The words that a sensor's cells may hold in place of numbers."""
        return self.states.get(sensor, SWITCH_WORDS)

    def takes_by_position(self, labels: Sequence[Any]) -> bool:
        """Whether columns with these labels are the sensors in their order, as those of an array are."""
        return len(labels) in (len(self.sensors), len(self.offered)) and are_positions(labels)

    def positions_among(self, width: int) -> list[int]:
        """Where the sensors are among this many columns without names."""
        if width == len(self.sensors):
            return list(range(width))
        if width == len(self.offered):
            return _native.find_columns(self.offered, self.sensors)
        expected = len(self.offered)
        raise ValueError(
            f"X has {width} features, but Detector is expecting {expected} features as input: "
            f"give a column for each of the model's {expected} sensors, or a frame that names its columns"
        )

    def frame_of(self, data: Any, streams: PerRow = None, times: PerRow = None, *, may_lack: bool = True) -> Frame:
        """The sensors' readings in an array or a frame, with the rows' times and streams.

        Unless `may_lack` is false, a few sensors may be gone from a frame, as they may from a file.
        """
        columns = columns_of(data)
        if columns is None:
            frame = Frame(self.sensors, self._readings_in_array(data))
            others = []
        else:
            found = self._sensor_columns(columns, may_lack)
            frame = Frame(self.sensors, self._readings_in_columns(found))
            taken = {id(column) for column in found}
            others = [column for column in (*columns.index, *columns.columns) if id(column) not in taken]
        stream_column = _chosen_column(columns, "streams", streams, self.stream_column)
        if stream_column is not None:
            frame.streams = list(map(str, stream_column.cells.tolist()))
        frame.times = self._times(columns, times, [column for column in others if column is not stream_column])
        return frame

    def _readings_in_array(self, data: Any) -> Floats:
        values = matrix_of(data)
        width = values.shape[1]
        return values if width == len(self.sensors) else values[:, self.positions_among(width)]

    def _sensor_columns(self, columns: Columns, may_lack: bool) -> list[Column | None]:
        names = [column.name for column in columns.columns]
        positions: Sequence[int | None]
        if self.takes_by_position(columns.labels):
            positions = self.positions_among(len(names))
        elif may_lack:
            positions = _native.find_most_columns(names, self.sensors)
        else:
            positions = _native.find_columns(names, self.sensors)
        if gone := self.sensors_without(positions):
            _notes.warn(
                [f"no column is called {gone}; scoring goes on with the others, and a sensor event will say so"]
            )
        return [None if position is None else columns.columns[position] for position in positions]

    def sensors_without(self, positions: Sequence[int | None]) -> str:
        """The quoted names of the sensors that have no position."""
        return ", ".join(f'"{name}"' for name, own in zip(self.sensors, positions, strict=True) if own is None)

    def _readings_in_columns(self, found: list[Column | None]) -> Floats:
        rows = next(len(column.cells) for column in found if column is not None)
        # Column by column is the fast way to fill it. The engine turns it as it copies it.
        values = np.empty((rows, len(found)), order="F")
        for position, column in enumerate(found):
            words = self.words(self.sensors[position])
            values[:, position] = np.nan if column is None else readings_of(column.cells, words)
        return values

    def _times(self, columns: Columns | None, given: PerRow, candidates: list[Column]) -> Times | None:
        if isinstance(given, str) and not given:
            return None
        name = self.time_column if given is None else given
        if columns is not None and isinstance(name, str) and "," in name:
            day, time_of_day = map(columns.named, name.split(",", 1))
            if day is not None and time_of_day is not None:
                return joined_times(day, time_of_day)
        column = _chosen_column(columns, "times", given, self.time_column)
        return find_times(candidates) if column is None else times_in(column)


def _chosen_column(columns: Columns | None, argument: str, given: PerRow, remembered: str | None) -> Column | None:
    """What is `given` for an `argument`, or else the column that a model remembers, if it is there. "" is none."""
    if given is None:
        return None if columns is None else columns.named(remembered)
    if not isinstance(given, str):
        return column_of(given)
    if not given:
        return None
    column = None if columns is None else columns.named(given)
    if column is None:
        raise ValueError(f'no column is called "{given}"; give `{argument}` the name of one, or a value for each row')
    return column
