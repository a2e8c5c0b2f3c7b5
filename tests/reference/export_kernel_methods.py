"""Writes kernel_methods.json: what scikit-learn makes of some seeded rows, which are stored beside the results.

Usage: python export_kernel_methods.py
"""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.decomposition import FastICA, KernelPCA  # type: ignore[import-untyped]
from sklearn.metrics.pairwise import polynomial_kernel, rbf_kernel  # type: ignore[import-untyped]
from sklearn.svm import OneClassSVM  # type: ignore[import-untyped]

THETA, COMPONENTS, OUTSIDE = 2.0, 6, 0.1
GAMMA = 1 / (2 * THETA**2)


def mixed(rng: np.random.Generator, count: int) -> NDArray[np.float64]:
    """Mixtures of three sources that are far from Gaussian, in 64ths, which an f32 holds exactly."""
    sources = np.c_[rng.uniform(-1.7, 1.7, count), rng.laplace(size=count), rng.choice([-1.0, 1.0], count)]
    rows: NDArray[np.float64] = np.round(64 * sources @ [[1.0, 0.5, -0.3], [0.2, 0.9, 0.4], [-0.6, 0.1, 0.7]]) / 64
    return rows


def main() -> None:
    rng = np.random.default_rng(1)
    rows, new = mixed(rng, 160), 1.5 * mixed(rng, 12)
    pca = KernelPCA(COMPONENTS, kernel="rbf", gamma=GAMMA, eigen_solver="dense").fit(rows)
    ica = FastICA(whiten="unit-variance", tol=1e-10, max_iter=1000, random_state=0).fit(rows)
    # With k(x, x) = 1 the one-class machine is SVDD, and its multipliers add up to nu times the rows.
    machine = OneClassSVM(gamma=GAMMA, nu=OUTSIDE, tol=1e-9).fit(rows)
    results = {
        "rows": rows,
        "new": new,
        "gaussian": rbf_kernel(new, rows[:10], gamma=GAMMA),
        "polynomial": polynomial_kernel(new, rows[:10], degree=3, gamma=0.5, coef0=1),
        "eigenvalues": pca.eigenvalues_[None],
        "scores": pca.transform(new),
        "sources": ica.transform(new),
        "beyond_boundary": -2 * machine.decision_function(new)[:, None] / (OUTSIDE * len(rows)),
    }
    rounded = {name: np.round(values, 8).tolist() for name, values in results.items()}
    Path(__file__).with_name("kernel_methods.json").write_text(json.dumps(rounded, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
