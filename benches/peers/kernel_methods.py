"""scikit-learn's side of benches/kernel_methods.rs: the same functions, sizes and precision.

Prints the median wall-clock and CPU time of each.
"""

import statistics
import time
from collections.abc import Callable

import numpy as np
from sklearn.decomposition import KernelPCA  # type: ignore[import-untyped]
from sklearn.metrics.pairwise import rbf_kernel  # type: ignore[import-untyped]

ROWS, SENSORS, THETA, COMPONENTS = 4000, 33, 4.0, 32
GAMMA = 1 / (2 * THETA**2)


def measure(name: str, work: Callable[[], object], repeats: int) -> None:
    work()
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        work()
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    wall, cpu = (1e3 * statistics.median(column) for column in zip(*times, strict=True))
    print(f"{name:24} {wall:8.1f} ms wall {cpu:8.1f} ms CPU")


def main() -> None:
    rng = np.random.default_rng(1)
    rows = rng.standard_normal((ROWS, SENSORS), dtype=np.float32)
    weights = rng.standard_normal((ROWS, 16), dtype=np.float32)
    # Two arrays, as when new rows are scored.
    others = rows.copy()
    measure("gram/stored", lambda: rbf_kernel(rows, others, gamma=GAMMA), 7)
    measure("gram/product of 1", lambda: rbf_kernel(rows, others, gamma=GAMMA) @ weights[:, :1], 7)
    measure("gram/product of 16", lambda: rbf_kernel(rows, others, gamma=GAMMA) @ weights, 7)
    pca = KernelPCA(COMPONENTS, kernel="rbf", gamma=GAMMA, eigen_solver="randomized", random_state=0)
    measure("gram/components", lambda: pca.fit(rows), 2)


if __name__ == "__main__":
    main()
