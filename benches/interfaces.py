"""Times one model through C, Python and the command line, to show what each adds to the engine's own time.

It needs the `foreshock` wheel and a release build. The C library is a thin call into Rust, so it stands for both.
With `--times`, each row has a time and the name of one of `--streams` assets.
"""

import argparse
import ctypes
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import foreshock

METHODS = ["smk-dca", "scan", "pca", "dpca", "ica", "mahalanobis", "kpca", "kica", "fenet", "faenet", "aff-dad"]
HISTORY_ROWS = 1000
VERDICT_BYTES = 64
"""Room for a ForeshockVerdict."""
MOST_ROWS_TO_REPEAT = 10_000


@dataclass
class Input:
    """The rows to score, in memory and as a file."""

    readings: NDArray[np.float64]
    times: NDArray[np.datetime64] | None
    streams: list[str] | None
    file: Path


class ForeshockRows(ctypes.Structure):
    """As in foreshock.h."""

    _fields_ = (
        ("readings", ctypes.c_void_p),
        ("rows", ctypes.c_size_t),
        ("sensors", ctypes.c_size_t),
        ("names", ctypes.c_void_p),
        ("seconds", ctypes.c_void_p),
        ("times", ctypes.c_void_p),
        ("streams", ctypes.c_void_p),
    )


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def through_c(built: Path, model_file: Path, data: Input) -> float:
    """The time of one call that scores all rows, on a new monitor."""
    path = next(path for path in built.glob("*foreshock_c.*") if path.suffix in (".so", ".dylib", ".dll"))
    library = ctypes.CDLL(str(path))

    def call(name: str, returns: Any, *arguments: object) -> Any:
        function = getattr(library, f"foreshock_{name}")
        function.restype = returns
        result = function(*arguments)
        if returns is not None and not result:
            raise SystemExit(f"foreshock_{name} failed")
        return ctypes.c_void_p(result) if returns is ctypes.c_void_p else result

    gpu = call("gpu_open", ctypes.c_void_p, None)
    model = call("model_load", ctypes.c_void_p, bytes(model_file))
    monitor = call("monitor_new", ctypes.c_void_p, gpu, model, ctypes.c_size_t(1))
    verdicts = ctypes.create_string_buffer(VERDICT_BYTES * len(data.readings))
    readings = ctypes.c_void_p(data.readings.ctypes.data)
    rows, sensors = map(ctypes.c_size_t, data.readings.shape)
    if data.times is None or data.streams is None:
        taken = seconds_of(
            lambda: call("monitor_score", ctypes.c_bool, monitor, None, readings, rows, sensors, verdicts)
        )
    else:
        seconds = data.times.astype(np.float64)
        streams = (ctypes.c_char_p * len(data.streams))(*map(str.encode, data.streams))
        table = ForeshockRows(readings, rows, sensors, seconds=seconds.ctypes.data, streams=ctypes.addressof(streams))
        taken = seconds_of(lambda: call("monitor_score_rows", ctypes.c_bool, monitor, ctypes.byref(table), verdicts))
    call("monitor_free", None, monitor)
    call("model_free", None, model)
    call("gpu_free", None, gpu)
    return taken


def through_command_line(built: Path, model_file: Path, data: Input) -> float:
    output = data.file.with_name("verdicts.csv")
    options = [] if data.streams is None else ["--stream", "asset"]
    command: list[str | Path] = [built / "foreshock", "detect", model_file, data.file, "-o", output, *options]
    return seconds_of(lambda: subprocess.run(command, check=True, capture_output=True))


def measure(method: str, data: Input, built: Path) -> list[float]:
    """The cells of a method's line. Those of scoring are the least of several times, unless the input is large."""
    history = np.random.default_rng(1).normal(size=(HISTORY_ROWS, data.readings.shape[1]))
    transfer: dict[str, Any] = {"source_normal": history[:400], "source_fault": history[400:800] + 3, "target": history}
    detector = foreshock.Detector(method, epochs=1)
    model_file = data.file.with_name("model")
    fitting = seconds_of(lambda: detector.fit(history, **transfer).save(model_file))
    interfaces: list[Callable[[], float]] = [
        lambda: through_c(built, model_file, data),
        lambda: seconds_of(lambda: detector.detect(data.readings, streams=data.streams, times=data.times)),
        lambda: through_command_line(built, model_file, data),
    ]
    repeats = 3 if len(data.readings) <= MOST_ROWS_TO_REPEAT else 1
    return [fitting, *(min(interface() for _ in range(repeats)) for interface in interfaces)]


def write_input(options: argparse.Namespace, file: Path) -> Input:
    readings = np.random.default_rng(2).normal(size=(options.rows, options.sensors)).round(4)
    if not options.times:
        np.savetxt(file, readings, fmt="%.4f", delimiter=",")
        return Input(readings, None, None, file)
    ticks, assets = np.divmod(np.arange(options.rows), options.streams)
    times = np.datetime64("2026-01-01T00:00:00") + ticks
    streams = [f"pump {asset}" for asset in assets]
    with file.open("w") as lines:
        print("time", "asset", *range(1, options.sensors + 1), sep=",", file=lines)
        for stamp, stream, row in zip(times, streams, readings.tolist(), strict=True):
            print(stamp, stream, *row, sep=",", file=lines)
    return Input(readings, times, streams, file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--built", type=Path, default=Path("target/release"))
    parser.add_argument("--methods", nargs="+", default=METHODS)
    parser.add_argument("--sensors", type=int, default=5)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--times", action="store_true")
    parser.add_argument("--streams", type=int, default=1)
    options = parser.parse_args()
    print("| method | fit, one epoch | C | Python | `detect` on CSV |\n| --- | --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        data = write_input(options, Path(folder, "rows.csv"))
        for method in options.methods:
            try:
                cells = " | ".join(f"{figure:.3g} s" for figure in measure(method, data, options.built))
            except ValueError as refusal:
                cells = str(refusal)
            print(f"| {method} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
