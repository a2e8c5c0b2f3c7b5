"""Single kernels beside NumPy, PyTorch and scikit-learn, on the kernels' own inputs. Results stay on the device."""

from collections.abc import Iterator

import numpy as np
import torch
from harness import Harness, Result, centred_spectra
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.linear_model import orthogonal_mp_gram
from sklearn.metrics.pairwise import rbf_kernel
from torch import Tensor

ROWS = 4096
# The Gaussian kernel's factor, for θ = 4.
GAMMA = 1 / 32


def singular_values(harness: Harness, window: int, columns: int) -> Iterator[Result]:
    ours, arrays = harness.kernel(f"singular values {ROWS} x {window} x {columns}")
    rows, (scale, shift) = arrays["0"][ROWS + 1 - window : 2 * ROWS], arrays["1"]
    on_device, affine = harness.tensor(rows), harness.tensor(arrays["1"])

    def with_numpy() -> object:
        windows = sliding_window_view(rows, window, axis=0).swapaxes(1, 2)
        return np.linalg.svd(windows - windows.mean(1, keepdims=True), compute_uv=False) * scale + shift

    def with_torch() -> object:
        windows = on_device.unfold(0, window, 1).mT
        return torch.linalg.svdvals(windows - windows.mean(1, keepdim=True)) * affine[0] + affine[1]

    work = f"singular values of {ROWS} windows of {window} x {columns}"
    yield Result(work, ours, harness.race({"NumPy": with_numpy, "PyTorch": with_torch}, arrays["output"]))
    if harness.device.type != "mps":
        running = {"PyTorch": lambda: centred_spectra(on_device, window) * affine[0] + affine[1]}
        yield Result("the same, if the peer may use running sums", ours, harness.race(running, arrays["output"]))


def gaussian(x: Tensor) -> Tensor:
    squares = -GAMMA * (x * x).sum(1)
    return torch.addmm(squares[:, None], x, x.T, alpha=2 * GAMMA).add_(squares).exp_()


def gram(harness: Harness, product: bool) -> Result:
    ours, arrays = harness.kernel("Gram product" if product else "Gram matrix")
    # With two arrays, scikit-learn does not spend time on making the diagonal exact.
    x, same, weights = arrays["0"], arrays["0"].copy(), arrays.get("1", arrays["0"])
    on_device, right = harness.tensor(x), harness.tensor(weights)

    def with_sklearn() -> object:
        matrix = rbf_kernel(x, same, gamma=GAMMA)
        return matrix @ weights if product else matrix

    def with_torch() -> Tensor:
        return gaussian(on_device) @ right if product else gaussian(on_device)

    peers = {"scikit-learn": with_sklearn} | {name: mode(with_torch) for name, mode in harness.modes().items()}
    work = "its product with 16 columns" if product else "Gaussian Gram matrix of 4000 x 33"
    return Result(work, ours, harness.race(peers, arrays["output"]))


def pursuit(harness: Harness) -> Result:
    ours, arrays = harness.kernel("pursuit")
    signals, atoms = arrays["0"], arrays["1"]
    peers = {"scikit-learn": lambda: orthogonal_mp_gram(atoms @ atoms.T, atoms @ signals.T, n_nonzero_coefs=4).T}
    return Result(f"matching pursuit of {ROWS} rows", ours, harness.race(peers, arrays["output"]))


def compare(harness: Harness) -> Iterator[Result]:
    yield from singular_values(harness, 200, 4)
    yield from singular_values(harness, 150, 14)
    yield gram(harness, product=False)
    yield gram(harness, product=True)
    yield pursuit(harness)
