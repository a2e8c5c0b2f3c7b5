"""Fits and scores many assets on a Ray cluster, a model for each. The assets here are simulated pumps.

Usage: python fleet_on_ray.py [ASSETS]. It joins the cluster in RAY_ADDRESS, or starts a local one.
"""

import sys

import numpy as np
import ray
from numpy.typing import NDArray

import foreshock


def readings(asset: int, faulty: bool) -> NDArray[np.float64]:
    """Stands in for a query to a historian: speed, flow and pressure. A faulty pump loses flow halfway."""
    rng = np.random.default_rng([asset, faulty])
    rows = rng.normal(size=(1000, 1)) * [1.0, 0.8, 0.6] + rng.normal(scale=0.2, size=(1000, 3))
    rows[500:, 1] -= 0.5 * faulty
    return rows


def fit(asset: int) -> foreshock.Detector:
    return foreshock.Detector("scan").fit(readings(asset, faulty=False))


def score(detector: foreshock.Detector, asset: int) -> str:
    verdicts = detector.detect(readings(asset, faulty=True))
    before, after = verdicts.alarm[:500].mean(), verdicts.alarm[500:].mean()
    return f"pump {asset}: {before:.1%} alarms before the fault, {after:.1%} after, sensor {verdicts.sensors[-1, 0]}"


def main(assets: int) -> None:
    ray.init(include_dashboard=False)
    # A worker opens its device once and keeps it, so several tasks can share a card. Detectors travel as model files.
    share = 0.25 if ray.cluster_resources().get("GPU") else 0
    fit_task, score_task = ray.remote(fit).options(num_gpus=share), ray.remote(score).options(num_gpus=share)
    print("\n".join(ray.get([score_task.remote(fit_task.remote(asset), asset) for asset in range(assets)])))


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 16)
