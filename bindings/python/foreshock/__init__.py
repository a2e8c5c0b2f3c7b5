"""Foreshock finds incipient faults in industrial sensor data, on a GPU or on the processor."""

from ._detector import Detector, NotFittedError
from ._monitor import Monitor
from ._native import GpuError, __version__, adapters
from ._notes import DataWarning
from ._report import Report
from ._verdicts import Event, Verdict, Verdicts

__all__ = [
    "DataWarning",
    "Detector",
    "Event",
    "GpuError",
    "Monitor",
    "NotFittedError",
    "Report",
    "Verdict",
    "Verdicts",
    "__version__",
    "adapters",
]
