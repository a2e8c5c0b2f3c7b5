"""The estimator."""

import functools
import inspect
import json
import sys
from collections.abc import Sequence
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native, _training
from ._monitor import Extras, Monitor
from ._report import Report
from ._settings import Settings, settings_text
from ._tables import Frame, Layout, PerRow
from ._verdicts import Verdict, Verdicts

WILD_BANDS = 2
"""A row that a method could not judge yet is an outlier if a reading lies this many bands from its expected value."""


class NotFittedError(ValueError, AttributeError):
    """The detector has been neither fitted nor loaded. Once scikit-learn is imported, it is also that one's error."""


@functools.cache
def _not_fitted_like(theirs: type | None) -> type[NotFittedError]:
    return NotFittedError if theirs is None else type("NotFittedError", (NotFittedError, theirs), {})


class Detector:
    """Learns normal operation and judges new rows, as an outlier detector of scikit-learn does.

    It takes NumPy arrays, pandas and polars frames and Arrow tables, with a row for each time and a column for each
    sensor. Calls that take rows also take `streams`, which names each row's asset, and `times`. Each is the name of a
    column or a value for each row. By default they are the columns that the fit was told of, and times are found as
    in a file; "" says that there are none.

    Args:
        methods: Names such as "scan" or ["smk-dca", "scan"]; None is the default monitor.
        false_alarms: The share of normal rows that may alarm; None is 0.01.
        epochs: A network's passes over the training rows.
        seed: The seed of every random choice.
        settings: The path of a plant file, or its keys, such as `{"exclude": ["901-940"]}`. The arguments above
            override them.
        adapter: Part of the name of an adapter in `adapters()`, or its number from 1 as text.

    Attributes:
        sensors_: The sensors' names. An array's columns are called "1", "2" and so on.
        feature_names_in_: The labels of the frame that it was fitted on, if all are text.
        offset_: -1, the `score_samples` below which a row is an outlier.
        notes_: What the fit left out, assumed or changed.
        summary_: All that `foreshock inspect --json` shows.
    """

    def __init__(
        self,
        methods: str | Sequence[str] | None = None,
        *,
        false_alarms: float | None = None,
        epochs: int | None = None,
        seed: int | None = None,
        settings: Settings = None,
        adapter: str | None = None,
    ) -> None:
        self.methods = methods
        self.false_alarms = false_alarms
        self.epochs = epochs
        self.seed = seed
        self.settings = settings
        self.adapter = adapter

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        streams: PerRow = None,
        times: PerRow = None,
        validation: Any = None,
        source_normal: Any = None,
        source_fault: Any = None,
        target: Any = None,
    ) -> "Detector":
        """Learns from normal rows: an array, a frame, or a list of them that are separate runs.

        Rows are left out that `y` marks as faulty, by -1 among 1s or by 1 among 0s, or that a column such as `anomaly`
        marks by 1. Any other `y` is ignored.

        `validation` is other normal data of the same kind, on which the limit is then set. The last three are the data
        from which `faenet` learns its features.
        """
        settings = self._settings_text()
        survey = _training.survey(X, streams, times)
        data = _training.TrainingData(
            runs=survey.normal_frames_of(X, streams, times),
            validation=survey.normal_frames_of(validation),
            source_normal=survey.frames_of(source_normal),
            source_fault=survey.frames_of(source_fault),
            target=survey.frames_of(target),
            time_column=survey.layout.time_column,
            stream_column=survey.layout.stream_column,
        )
        _training.require_rows(data.runs)
        if y is not None:
            _training.mark_faulty_by(y, data.runs)
        self._adopt(_native.Model.fit(data, settings, self.adapter), survey.layout.sensors)
        self.notes_[:0] = survey.notes()
        vars(self).pop("feature_names_in_", None)
        if survey.feature_names is not None:
            self.feature_names_in_ = np.array(survey.feature_names, dtype=object)
        return self

    def detect(
        self, X: Any, shares: bool = False, expected: bool = False, *, streams: PerRow = None, times: PerRow = None
    ) -> Verdicts:
        """Judges one run from its start, as `foreshock detect` judges a file, and gives a verdict for each row.

        A row that is not judged itself, such as a repeat, has the verdict of the row before it in time. `shares` and
        `expected` ask for those fields of `Verdicts`.
        """
        return self.monitor()._detect(X, streams, times, Extras(shares, expected))

    def score_samples(self, X: Any) -> NDArray[np.float64]:
        """Each row's score, negated: the lower, the more abnormal.

        Where a method lacks the earlier rows that it needs, a wild reading counts by its distance from its expected value.
        """
        return -self._outlier_scores(X)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """1 minus each row's score, which is negative for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> NDArray[np.int64]:
        """-1 for each outlier, and 1 for the other rows."""
        return np.where(self.decision_function(X) < 0, -1, 1)

    def fit_predict(self, X: Any, y: Any = None, **arguments: Any) -> NDArray[np.int64]:
        """Fits on one run, and then judges its own rows."""
        self.fit(X, y, **arguments)
        return np.where(self._outlier_scores(X, arguments.get("streams"), arguments.get("times")) > 1, -1, 1)

    def report(
        self, X: Any, title: str = "Report", streams: PerRow = None, *, times: PerRow = None, asset: Any = None
    ) -> Report:
        """The page of `foreshock report` on one run. That of a fleet ranks all assets, or shows one `asset`."""
        frame = self._frame_of(X, streams, times)
        name = None if asset is None else str(asset)
        if name is not None and name not in (frame.streams or []):
            raise ValueError(f'no row belongs to the asset "{name}"; check its name, and `streams`')
        return Report(self._model.report(frame, title, name, self.adapter))

    def monitor(self, streams: int = 1, checkpoint: bytes | None = None) -> Monitor:
        """A monitor of live streams, with room for this many at first, or one that goes on from a checkpoint."""
        return Monitor(self._fitted(), self._columns, streams, checkpoint, self.adapter)

    def push(self, row: Any, stream: Any = "", time: Any = None) -> Verdict:
        """Judges the next row of a live stream, which `detect` and `predict` do not disturb. See `Monitor.push`."""
        self._fitted()
        # If two threads come first at once, `setdefault` gives both the same monitor.
        monitor = self._monitors.get("live") or self._monitors.setdefault("live", self.monitor())
        return monitor.push(row, stream, time)

    def with_false_alarms(self, rate: float) -> "Detector":
        """A copy with limits for another share of false alarms. It needs no refit."""
        return self._copy_with(self._fitted().with_false_alarms(rate)).set_params(false_alarms=rate)

    def with_delays(self, on_delay: int, off_delay: int) -> "Detector":
        """A copy whose events open after `on_delay` alarms in a row, and close after `off_delay` quiet rows."""
        return self._copy_with(self._fitted().with_delays(on_delay, off_delay))

    def rebaseline(
        self, X: Any, sensors: str | Sequence[str], streams: PerRow = None, *, times: PerRow = None
    ) -> "Detector":
        """A copy that accepts recalibrated or replaced `sensors` from a short stretch of normal rows, with no refit.

        Names may have wildcards. The last of the copy's `notes_` say what was changed.
        """
        stretch = self._frame_of(X, streams, times)
        model, changes = self._model.rebaseline(stretch, [sensors] if isinstance(sensors, str) else list(sensors))
        copy = self._copy_with(model)
        copy.notes_.extend(changes)
        return copy

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the model file that the command line, Rust and C read too."""
        self._fitted().save(path)

    @classmethod
    def load(cls, path: str | PathLike[str], adapter: str | None = None) -> "Detector":
        """Reads a model file."""
        detector = cls(adapter=adapter)
        detector._adopt(_native.Model.load(path))
        detector.settings = detector.summary_["config"]
        return detector

    def _settings_text(self) -> str:
        methods = self.methods.replace(" ", "").split(",") if isinstance(self.methods, str) else self.methods
        overrides = {"methods": methods, "false_alarms": self.false_alarms, "epochs": self.epochs, "seed": self.seed}
        return settings_text(self.settings, overrides)

    def _adopt(self, model: _native.Model, offered: list[str] | None = None) -> None:
        """Becomes fitted. The fit was `offered` these columns as sensors, and may have left some out."""
        self._model = model
        self.summary_: dict[str, Any] = json.loads(model.describe())
        self.sensors_: list[str] = [sensor["name"] for sensor in self.summary_["sensors"]]
        self.notes_: list[str] = list(self.summary_["summary"]["notes"])
        offered = offered or self.sensors_
        self._columns = self.sensors_, offered
        self.n_features_in_ = len(offered)
        self.offset_ = -1.0
        self._monitors: dict[str, Monitor] = {}

    def _copy_with(self, model: _native.Model) -> "Detector":
        copy = type(self)(**self.get_params())
        vars(copy).update(vars(self))
        _, offered = self._columns
        copy._adopt(model, offered)
        copy.notes_ = list(self.notes_)
        return copy

    def _fitted(self) -> _native.Model:
        if not self.__sklearn_is_fitted__():
            theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
            raise _not_fitted_like(theirs)("this detector has no model yet; call `fit` or `Detector.load` first")
        return self._model

    def _frame_of(self, X: Any, streams: PerRow, times: PerRow) -> Frame:
        return Layout.of(self._fitted(), *self._columns).frame_of(X, streams, times)

    def _outlier_scores(self, X: Any, streams: PerRow = None, times: PerRow = None) -> NDArray[np.float64]:
        columns = self.monitor()._score(X, streams, times, Extras(distances=True))
        wildness = columns["distances"] / WILD_BANDS
        return np.where(wildness > 1, wildness, columns["score"])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **params: Any) -> "Detector":
        """Changes them for the next fit."""
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"a Detector has no parameter {', '.join(sorted(unknown))}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        given = (f"{name}={value!r}" for name, value in self.get_params().items() if value is not None)
        return f"{type(self).__name__}({', '.join(given)})"

    def __getstate__(self) -> dict[str, Any]:
        """The model pickles as its file. Streams stay behind."""
        return {name: {} if name == "_monitors" else value for name, value in vars(self).items()}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags("outlier_detector", TargetTags(required=False), input_tags=InputTags(allow_nan=True))
