"""What the command line prints as notes, Python gives as warnings."""

import inspect
import warnings
from collections.abc import Iterable


class DataWarning(UserWarning):
    """Rows were dropped or thinned, or something was assumed of them. Scoring went on."""


def warn(notes: Iterable[str]) -> None:
    """Warns of each note, at the line that called into this package."""
    for note in notes:
        warnings.warn(note, DataWarning, stacklevel=_calls_in_package())


def _calls_in_package() -> int:
    count = 0
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        count += 1
        frame = frame.f_back
    return count
