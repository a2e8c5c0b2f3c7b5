"""FENet's scores in NumPy and in PyTorch, with the maps of a Foreshock model."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from harness import BATCH_ROWS, TRAINING_ROWS, Array, Fitted, Harness, Result, readings
from numpy.lib.stride_tricks import sliding_window_view


class Net:
    """It works on the arrays that `convert` makes, and `spectra` gives the singular values of their windows."""

    def __init__(self, model: Fitted, convert: Callable[[Array], Any], spectra: Callable[[Any, int], Any]) -> None:
        self.model, self.convert, self.spectra = model, convert, spectra
        self.settings = model.about["config"]["fenet"]

    def affine(self, name: str, x: Any) -> Any:
        weight, bias = map(self.convert, self.model.affine(name))
        return x @ weight + bias

    def quadratic(self, layer: str, x: Any) -> Any:
        return self.affine(f"{layer}sums", self.affine(f"{layer}projection", x) ** 2)

    def scores(self, rows: Array) -> Any:
        mean, scale = self.model.scaling()
        z = np.vstack([self.model.arrays["history"], (rows - mean) * scale], dtype=np.float32)
        lags = self.settings["lags"]
        features = self.quadratic(
            "", self.convert(np.hstack([z[lags - lag : len(z) - lag] for lag in range(lags + 1)]))
        )
        for number in range(self.settings["layers"] + 1):
            layer = f"layer{number}/"
            subsets = self.model.arrays[f"{layer}subsets"].astype(int)
            scaled, size = self.affine(f"{layer}scaling", features), subsets.shape[1]
            values = [self.spectra(scaled[:, subset], self.settings["window"]) for subset in subsets]
            # Each subset's values start at a multiple of four columns.
            joined = self.convert(np.zeros((len(values[0]), len(self.model.affine(f"{layer}projection")[0]))))
            for index, part in enumerate(values):
                joined[:, index * (size + -size % 4) :][:, :size] = part
            features = self.quadratic(layer, joined)
        return features[-len(rows) :, 0] ** 0.5 / float(self.model.limits()[0])


def compare(harness: Harness) -> Iterator[Result]:
    rows = readings(2, BATCH_ROWS)
    model, ours = harness.fit("fenet", readings(1, TRAINING_ROWS), rows), harness.method("fenet")
    with_numpy = Net(
        model,
        lambda array: array.astype(np.float32),
        lambda x, window: np.linalg.svd(sliding_window_view(x, window, axis=0).swapaxes(1, 2), compute_uv=False),
    )
    with_torch = Net(model, harness.tensor, lambda x, window: torch.linalg.svdvals(x.unfold(0, window, 1).mT))
    peers = {"NumPy": partial(with_numpy.scores, rows), "PyTorch": partial(with_torch.scores, rows)}
    yield Result(
        f"FENet, {BATCH_ROWS} rows", BATCH_ROWS / ours["rows_per_second"], harness.race(peers, model.scores, 1e-2)
    )
