"""What a fit is given: its runs, the sensors among their columns, and the rows that are labelled faulty."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _native
from ._cells import matrix_of, readings_of
from ._columns import Column, columns_of, numbered_names
from ._tables import Frame, Layout, PerRow
from ._times import column_clock


@dataclass
class TrainingData:
    """The arguments of the engine's fit."""

    runs: list[Frame]
    validation: list[Frame] = field(default_factory=list)
    source_normal: list[Frame] = field(default_factory=list)
    source_fault: list[Frame] = field(default_factory=list)
    target: list[Frame] = field(default_factory=list)
    time_column: str | None = None
    stream_column: str | None = None


@dataclass
class Survey:
    """What the columns of the first run are for."""

    layout: Layout
    labels: list[str] = field(default_factory=list)
    """Columns such as `anomaly`, in which a 1 marks a faulty row."""
    left_out: list[str] = field(default_factory=list)
    feature_names: list[str] | None = None
    """All its labels, if they are text."""

    def notes(self) -> list[str]:
        """What was assumed, in sentences for the user."""
        notes = []
        if self.left_out:
            notes.append(f"left out as times, row numbers, labels or text: {', '.join(self.left_out)}")
        if self.labels:
            notes.append(f"read as labels, in which a 1 marks a faulty row: {', '.join(self.labels)}")
        return notes

    def frames_of(self, data: Any, streams: PerRow = None, times: PerRow = None) -> list[Frame]:
        """A frame for each run in `data`."""
        return [self.layout.frame_of(run, streams, times, may_lack=False) for run in runs_in(data)]

    def normal_frames_of(self, data: Any, streams: PerRow = None, times: PerRow = None) -> list[Frame]:
        """The same, in which the rows are marked that a column of labels calls faulty."""
        frames = self.frames_of(data, streams, times)
        for frame, run in zip(frames, runs_in(data), strict=True):
            columns = columns_of(run) if self.labels else None
            found = [] if columns is None else filter(None, map(columns.named, self.labels))
            for column in found:
                _mark_faulty(frame, readings_of(column.cells) == 1)
        return frames


def runs_in(data: Any) -> list[Any]:
    """The runs in an argument, which is None, one table or a list of them."""
    if data is None:
        return []
    is_list = isinstance(data, list | tuple) and len(data) > 0
    is_list_of_tables = is_list and (hasattr(data[0], "columns") or np.ndim(data[0]) == 2)
    return list(data) if is_list_of_tables else [data]


def survey(data: Any, streams: PerRow, times: PerRow) -> Survey:
    """Sorts the columns of the first run in `data` as a file's reader would."""
    run = (runs_in(data) or [data])[0]
    time_column = _column_name(times)
    stream_column = _column_name(streams)
    columns = columns_of(run)
    if columns is None:
        rows, width = matrix_of(run).shape
        _require_sensors(rows, width)
        return Survey(Layout(numbered_names(width), numbered_names(width)))

    key_names = [time_column, *(time_column or "").split(","), stream_column]
    keys = {id(columns.named(name)) for name in key_names if name}
    roles = [(column.name, "other" if id(column) in keys else _role(column)) for column in columns.columns]
    sensors = [name for name, role in roles if role == "sensor"]
    _require_sensors(len(run), len(sensors))
    return Survey(
        Layout(sensors, sensors, time_column, stream_column),
        labels=[name for name, role in roles if role == "label"],
        left_out=[name for name, role in roles if role != "sensor"],
        feature_names=columns.labels if all(isinstance(label, str) for label in columns.labels) else None,
    )


def _column_name(argument: PerRow) -> str | None:
    return argument if isinstance(argument, str) and argument else None


def _role(column: Column) -> str:
    # Dates as text are all different, and slow to try as numbers.
    return "other" if column_clock(column) else column.role()


# These two refusals use the words that tools built on scikit-learn look for.
def _require_sensors(rows: int, sensors: int) -> None:
    if sensors == 0:
        raise ValueError(
            f"X has 0 feature(s) (shape=({rows}, 0)) while a minimum of 1 is required: no column holds readings"
        )


def require_rows(runs: list[Frame]) -> None:
    """Refuses runs that are too short together."""
    rows = sum(len(run.values) for run in runs)
    if rows < _native.MIN_ROWS:
        size = f"{rows} sample(s) of {len(runs[0].names)} feature(s)"
        raise ValueError(f"too few rows: a fit needs {_native.MIN_ROWS}, and X has {size}")


def mark_faulty_by(y: Any, frames: list[Frame]) -> None:
    """Labels the rows of the runs by `y`: -1 among 1s, as scikit-learn has it, or 1 among 0s.

    Any other `y` is the target of some later step of a pipeline, and says nothing of faults.
    """
    is_list_of_runs = isinstance(y, list | tuple) and len(y) > 0 and np.ndim(y[0]) == 1
    labels = np.concatenate(y) if is_list_of_runs else np.asarray(y).ravel()
    values = set(labels.tolist())
    if values not in ({-1, 1}, {0, 1}):
        return
    lengths = [len(frame.values) for frame in frames]
    if len(labels) != sum(lengths):
        raise ValueError(f"y has {len(labels)} labels, and X has {sum(lengths)} rows")
    faulty_label = -1 if -1 in values else 1
    starts = np.cumsum(lengths)[:-1]
    for frame, own in zip(frames, np.split(labels == faulty_label, starts), strict=True):
        _mark_faulty(frame, own)


def _mark_faulty(frame: Frame, faulty: Any) -> None:
    faulty = np.asarray(faulty, dtype=np.bool_)
    frame.faulty = faulty if frame.faulty is None else frame.faulty | faulty
