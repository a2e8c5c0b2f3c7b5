"""What the comparisons share: timing, simulated readings, and running the `foreshock` program."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import load_file

Array = NDArray[Any]
Work = Callable[[], object]
# The sizes that `foreshock bench` has by default.
SENSORS, TRAINING_ROWS, BATCH_ROWS = 33, 960, 16_384


@dataclass
class Result:
    """One piece of work: Foreshock's seconds, and each peer's."""

    work: str
    ours: float
    peers: dict[str, float]

    @property
    def best(self) -> str:
        return min(self.peers, key=self.peers.__getitem__)

    @property
    def ratio(self) -> float:
        return self.peers[self.best] / self.ours


@dataclass
class Fitted:
    """A model that Foreshock fitted: its description, its arrays, and its scores of the rows that it was given."""

    about: dict[str, Any]
    arrays: dict[str, Array]
    scores: Array

    def scaling(self) -> tuple[Array, Array]:
        """Each sensor's mean, and the inverse of its spread."""
        sensors = self.about["sensors"]
        return np.array([s["mean"] for s in sensors]), np.array([1 / s["spread"] for s in sensors])

    def limits(self) -> Array:
        return np.array([chart["limit"] for chart in self.about["charts"]], np.float32)

    def affine(self, name: str) -> tuple[Array, Array]:
        return self.arrays[f"{name}.weight"][:, 0], self.arrays[f"{name}.bias"][0, 0]


@dataclass
class Harness:
    program: str
    folder: Path
    device: torch.device
    seconds: float

    def run(self, *arguments: object) -> str:
        done = subprocess.run([self.program, *map(str, arguments)], capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(done.stderr)
        return done.stdout

    def bench(self, *arguments: object) -> dict[str, Any]:
        report: dict[str, Any] = json.loads(
            self.run("bench", "--json", "--milliseconds", int(1000 * self.seconds), *arguments)
        )
        return report

    def method(self, name: str) -> dict[str, Any]:
        timing: dict[str, Any] = self.bench("--method", name, "--streams", 16)["methods"][0]
        return timing

    def kernel(self, name: str) -> tuple[float, dict[str, Array]]:
        """A kernel's seconds from submission until the host knows that it is done, and its inputs and output."""
        path = self.folder / "arrays"
        timing = self.bench("--kernel", name, "--arrays", path)["kernels"][0]
        return timing["round_trip_seconds"], {key: array[:, 0] for key, array in load_file(path).items()}

    def fit(self, method: str, history: Array, rows: Array, *options: object) -> Fitted:
        model, history_file, rows_file = (self.folder / name for name in ("model", "history.npy", "rows.npy"))
        np.save(history_file, history)
        np.save(rows_file, rows)
        self.run("fit", history_file, "-o", model, "--method", method, *options)
        lines = self.run("detect", model, rows_file, "--format", "jsonl").splitlines()
        arrays = {name.removeprefix(f"{method}/"): array for name, array in load_file(model).items()}
        scores = np.array([json.loads(line)["score"] for line in lines])
        return Fitted(json.loads(self.run("inspect", model, "--json")), arrays, scores)

    def time(self, work: Work) -> float:
        """The median seconds of `work`, until the device has done it."""
        times: list[float] = []
        for _ in range(3):
            work()
        began = time.perf_counter()
        while len(times) < 3 or time.perf_counter() - began < self.seconds:
            started = time.perf_counter()
            work()
            if self.device.type != "cpu":
                torch.accelerator.synchronize()
            times.append(time.perf_counter() - started)
        return statistics.median(times)

    def race(self, peers: Mapping[str, Work], expected: Array, tolerance: float = 1e-3) -> dict[str, float]:
        """Each peer's seconds, once it is seen to give Foreshock's result."""
        for name, work in peers.items():
            agree(name, work(), expected, tolerance)
        return {name: self.time(work) for name, work in peers.items()}

    def modes(self) -> dict[str, Callable[[Any], Any]]:
        """The ways in which PyTorch can run a function."""
        modes: dict[str, Callable[[Any], Any]] = {
            "PyTorch, eager": lambda function: function,
            "PyTorch, compiled": lambda function: torch.compile(function, dynamic=False),
        }
        if self.device.type == "cuda":
            modes["PyTorch, CUDA graphs"] = lambda function: torch.compile(
                function, dynamic=False, mode="reduce-overhead"
            )
        return modes

    def tensor(self, array: Array) -> torch.Tensor:
        return torch.tensor(array, dtype=torch.float32, device=self.device)


def agree(name: str, found: Any, expected: Array, tolerance: float = 1e-3) -> None:
    """Stops the run unless each column's differences are within this share of its largest value."""
    values = found.detach().cpu().numpy() if isinstance(found, torch.Tensor) else np.asarray(found)
    error = (np.abs(values - expected).max(0) / np.abs(expected).max(0)).max()
    if values.shape != expected.shape or not error <= tolerance:
        raise SystemExit(f"{name} differs from Foreshock by {error:.1e}")


def centred_spectra(rows: torch.Tensor, window: int) -> torch.Tensor:
    """The singular values of every centred window, from running sums in f64.

    It is far faster than a decomposition of each window. Unlike Foreshock, it would remember a wild reading.
    """
    x = torch.nn.functional.pad(rows.double(), (0, 0, 1, 0))
    sums, products = x.cumsum(0), (x[:, :, None] * x[:, None]).cumsum(0)
    sums, products = sums[window:] - sums[:-window], products[window:] - products[:-window]
    return torch.linalg.eigvalsh(products - sums[:, :, None] * sums[:, None] / window).flip(1).sqrt().float()


def readings(seed: int, rows: int) -> Array:
    """Normal rows of the kind that `foreshock bench` simulates."""
    rng = np.random.default_rng(seed)
    values = 0.75**0.5 * (0.6 * rng.standard_normal((rows, 1)) + 0.8 * rng.standard_normal((rows, SENSORS)))
    for row in range(1, rows):
        values[row] += 0.5 * values[row - 1]
    return np.asarray(100 + values)
