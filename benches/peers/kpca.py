"""The leading kernel principal components, and the scores of new rows, beside scikit-learn."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import BATCH_ROWS, TRAINING_ROWS, Harness, Result, agree, readings
from sklearn.decomposition import KernelPCA


def compare(harness: Harness) -> Iterator[Result]:
    history, rows = readings(1, TRAINING_ROWS), readings(2, BATCH_ROWS)
    model, ours = harness.fit("kpca", history, rows), harness.method("kpca")
    (mean, scale), settings = model.scaling(), model.about["config"]["kpca"]
    landmarks = model.arrays["landmarks"]
    peer = KernelPCA(settings["components"], kernel="rbf", gamma=0.5 / settings["theta"] ** 2).fit(landmarks)
    agree("scikit-learn's eigenvalues", peer.eigenvalues_ / len(landmarks), model.arrays["scales"][1:] ** -2)
    project = partial(peer.transform, ((rows - mean) * scale).astype(np.float32))
    peers = {"scikit-learn": harness.time(project)}
    yield Result(f"KPCA, {BATCH_ROWS} rows", BATCH_ROWS / ours["rows_per_second"], peers)
