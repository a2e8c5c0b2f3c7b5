"""Live streams."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _notes
from ._rows import RowReader
from ._tables import Layout, PerRow
from ._times import time_text
from ._verdicts import BLAME_COLUMNS, Event, Verdict, Verdicts

STATUSES = np.array(_native.STATUSES, dtype=object)


@dataclass
class Extras:
    """What the engine is to work out besides the verdicts."""

    shares: bool = False
    expected: bool = False
    distances: bool = False
    """For rows that a method could not judge, how many bands the farthest reading lies from its expected value."""


class Monitor:
    """A model on a device, with the state of its streams. `Detector.monitor` makes one, and it pickles with its state."""

    def __init__(
        self,
        model: _native.Model,
        columns: tuple[list[str], list[str]],
        streams: int,
        checkpoint: bytes | None,
        adapter: str | None,
    ) -> None:
        self._model = model
        self._layout = Layout.of(model, *columns)
        self._rows = RowReader(self._layout)
        self._adapter = adapter
        self._native = _native.Monitor(model, streams, checkpoint, adapter)
        _notes.warn(self._native.notes())

    def push(self, row: Any, stream: Any = "", time: Any = None) -> Verdict:
        """Takes a stream's next row as `foreshock watch` takes a line, and gives the stream's latest verdict.

        Args:
            row: Readings in the model's order; or a mapping or series by name, in which an absent key is missing.
            stream: The name of the row's asset.
            time: A datetime, its text or Unix time. By default it is the one that a mapping or series has, and with
                "" there is none. A row that repeats, is late, comes too soon or waits for the rest of its readings is
                not judged, and has the status `held`.
        """
        own = self._rows.read(row)
        if stream == "" and own.stream is not None:
            stream = own.stream
        time = own.time if time is None else time
        fields, notes = self._native.push(own.readings, str(stream), None if time is None else time_text(time))
        _notes.warn(notes)
        sensors = {self._layout.sensors[sensor]: share for sensor, share in fields["suspects"]}
        return Verdict(fields["score"], fields["alarm"], fields["status"], fields["event"], sensors)

    def score(
        self, X: Any, streams: PerRow = None, shares: bool = False, expected: bool = False, *, times: PerRow = None
    ) -> Verdicts:
        """Judges the next rows of any streams together, which is far faster. The arguments are `Detector.detect`'s."""
        extras = Extras(shares, expected)
        return self._verdicts(self._score(X, streams, times, extras), extras)

    def events(self) -> list[Event]:
        """The events that the last `push` or `score` closed, and then all that are open."""
        return [_event(fields, fields["start"], fields["end"]) for fields in self._native.events()]

    def checkpoint(self) -> bytes:
        """The state of every stream, for `Detector.monitor`. It works even after the device has failed."""
        return self._native.checkpoint()

    def _detect(self, X: Any, streams: PerRow, times: PerRow, extras: Extras) -> Verdicts:
        """Judges a whole run, whose events are told by its own row numbers."""
        verdicts = self._verdicts(self._score(X, streams, times, extras), extras)
        events = [_event(fields, fields["start_in_input"], fields["end_in_input"]) for fields in self._native.events()]
        return replace(verdicts, events=events)

    def _score(self, X: Any, streams: PerRow, times: PerRow, extras: Extras) -> dict[str, NDArray[Any]]:
        columns, notes = self._native.score(self._layout.frame_of(X, streams, times), extras)
        _notes.warn(notes)
        return columns

    def _verdicts(self, columns: dict[str, NDArray[Any]], extras: Extras) -> Verdicts:
        names = self._layout.sensors
        # An index of -1, for no suspect, finds the last of these.
        names_or_none = np.array([*names, ""], dtype=object)
        return Verdicts(
            score=columns["score"],
            alarm=columns["alarm"],
            status=STATUSES[columns["status"]],
            event=columns["event"],
            sensors=names_or_none[columns["suspects"].reshape(-1, len(BLAME_COLUMNS))],
            shares=columns["shares"].reshape(-1, len(names)) if extras.shares else None,
            expected=columns["expected"].reshape(-1, len(names)) if extras.expected else None,
            band=columns["band"].reshape(-1, len(names)) if extras.expected else None,
            names=names,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        columns = self._layout.sensors, self._layout.offered
        return Monitor, (self._model, columns, 1, self.checkpoint(), self._adapter)


def _event(fields: dict[str, Any], start: int, end: int) -> Event:
    return Event(
        stream=fields["stream"],
        number=fields["number"],
        kind=fields["kind"],
        start=start,
        end=end,
        peak=fields["peak"],
        open=fields["open"],
        sensors=dict(fields["sensors"]),
        summary=fields["summary"],
        start_time=fields["start_time"],
        end_time=fields["end_time"],
    )
