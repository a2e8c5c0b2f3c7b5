"""What is said of rows."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

BLAME_COLUMNS = ["sensor_1", "sensor_2", "sensor_3"]


class Verdict(NamedTuple):
    """The judgement of one row."""

    score: float
    """How abnormal the row is, in units of the limit."""
    alarm: bool
    """Whether the score exceeds 1."""
    status: str
    """`ok`, or why the row was judged less than in full. With `held` it was not judged, and the rest is the last row's."""
    event: int
    """The number of the open event, or 0."""
    sensors: dict[str, float]
    """Up to three sensors with their shares of the blame, largest first."""


@dataclass(frozen=True)
class Event:
    """A stretch of alarms with one cause, or of rows in which a sensor is frozen, silent or beyond a hard limit."""

    stream: str
    number: int
    """From 1 in each stream."""
    kind: str
    """`process`, `sensor` or `limit`."""
    start: int
    """Its first row, counted from 1: among the rows given to `detect`, or those that a live monitor has judged."""
    end: int
    """Its last row so far."""
    peak: float
    """Its highest score."""
    open: bool
    """Whether it still stands."""
    sensors: dict[str, float]
    """Up to three sensors with their shares of the blame, largest first."""
    summary: str
    """What happened, in one sentence."""
    start_time: str | None = None
    """The time of its first row, if that had one."""
    end_time: str | None = None
    """The time of its last row so far."""


@dataclass(frozen=True)
class Verdicts:
    """The fields of `Verdict`, with an entry for each row."""

    score: NDArray[np.float64]
    alarm: NDArray[np.bool_]
    status: NDArray[np.object_]
    event: NDArray[np.uint64]
    sensors: NDArray[np.object_]
    """rows x 3 names, with "" where fewer are to blame."""
    shares: NDArray[np.float32] | None
    """rows x sensors, if they were asked for."""
    expected: NDArray[np.float64] | None = None
    """rows x sensors, if they were asked for: what each sensor should have read, given the mode and the others."""
    band: NDArray[np.float64] | None = None
    """How far to either side of each of those a normal reading may lie."""
    events: list[Event] = field(default_factory=list)
    """From `Detector.detect`, the run's events. A live monitor gives its own by `Monitor.events`."""
    names: list[str] = field(default_factory=list)
    """The model's sensors, in the order of the columns above."""

    def to_frame(self, index: Any = None) -> Any:
        """A pandas frame with the columns of `foreshock detect`."""
        import pandas as pd

        blamed = dict(zip(BLAME_COLUMNS, self.sensors.T, strict=True))
        columns = {"score": self.score, "alarm": self.alarm, "status": self.status, **blamed, "event": self.event}
        return pd.DataFrame(columns, index=index)

    def events_frame(self) -> Any:
        """A pandas frame with a row for each of `events`, and its sensors in three columns."""
        import pandas as pd

        plain_columns = [own.name for own in fields(Event) if own.name != "sensors"]
        rows = [asdict(event) | dict(zip(BLAME_COLUMNS, event.sensors, strict=False)) for event in self.events]
        return pd.DataFrame(rows, columns=plain_columns + BLAME_COLUMNS)

    def expected_frame(self, index: Any = None) -> Any:
        """A pandas frame whose `["expected"]` and `["band"]` each have a column for every sensor."""
        import pandas as pd

        if self.expected is None:
            raise ValueError("these verdicts have no expected values; ask for them with `expected=True`")
        parts = {"expected": self.expected, "band": self.band}
        return pd.concat({key: pd.DataFrame(part, index, self.names) for key, part in parts.items()}, axis=1)
