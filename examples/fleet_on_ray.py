"""Fits and scores many assets on a Ray cluster, a model for each. The assets here are simulated pumps.

Usage: python fleet_on_ray.py [ASSETS]. It joins the cluster in RAY_ADDRESS, or starts a local one.
"""

import sys

import numpy as np
import ray
from numpy.typing import NDArray

import foreshock

ROWS = 1000
FAULT_ROW = 500
FLOW = 1
"""The column of the flow. Sensors without names count from 1, so it is sensor 2."""
TASKS_PER_GPU = 4


def readings(asset: int, faulty: bool) -> NDArray[np.float64]:
    """Stands in for a query to a historian: speed, flow and pressure. A faulty pump loses flow halfway."""
    rng = np.random.default_rng([asset, faulty])
    load = rng.normal(size=(ROWS, 1))
    rows = load * [1.0, 0.8, 0.6] + rng.normal(scale=0.2, size=(ROWS, 3))
    if faulty:
        rows[FAULT_ROW:, FLOW] -= 0.5
    return rows


def fit(asset: int) -> foreshock.Detector:
    """Learns one pump's normal operation."""
    return foreshock.Detector("scan").fit(readings(asset, faulty=False))


def score(detector: foreshock.Detector, asset: int) -> str:
    """Judges its faulty run, and tells the outcome in a line."""
    verdicts = detector.detect(readings(asset, faulty=True))
    before = verdicts.alarm[:FAULT_ROW].mean()
    after = verdicts.alarm[FAULT_ROW:].mean()
    blamed = verdicts.sensors[-1, 0]
    return f"pump {asset}: {before:.1%} alarms before the fault, {after:.1%} after, sensor {blamed}"


def main(assets: int) -> None:
    ray.init(include_dashboard=False)
    # A worker opens its device once and keeps it, so several tasks can share a card. Detectors travel as model files.
    share = 1 / TASKS_PER_GPU if ray.cluster_resources().get("GPU") else 0
    fit_task = ray.remote(fit).options(num_gpus=share)
    score_task = ray.remote(score).options(num_gpus=share)
    detectors = [fit_task.remote(asset) for asset in range(assets)]
    lines = [score_task.remote(detector, asset) for asset, detector in enumerate(detectors)]
    print("\n".join(ray.get(lines)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 16)
