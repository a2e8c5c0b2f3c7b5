"""The plain innovation scan in NumPy, in f64.

It has five window lengths and sixteen tests. Foreshock's has more, so the two agree on alarms, not on scores.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np
from harness import BATCH_ROWS, TRAINING_ROWS, Array, Harness, Result, readings
from scipy.signal import lfilter

WINDOWS = (1, 4, 16, 64, 256)
SMOOTHERS = (0.5, 0.85)
ORDER = 3


def lagged(z: Array) -> Array:
    past = [z[ORDER - lag : len(z) - lag] for lag in range(1, ORDER + 1)]
    return np.hstack([*past, np.ones((len(z) - ORDER, 1))])


def window_mean(values: Array, width: int) -> Array:
    return np.asarray(lfilter(np.full(width, 1 / width), 1, values, axis=0))


def smooth(values: Array, pole: float) -> Array:
    return np.asarray(lfilter([1 - pole], [1, -pole], values, axis=0))


def variance_rise(unit: Array, width: int, weight: float) -> Array:
    ratio = np.maximum(window_mean(unit**2 - 1, width) + 1, 1)
    return np.asarray(weight / 2 * (ratio - 1 - np.log(ratio)))


class Predictor:
    def __init__(self, past: Array, now: Array) -> None:
        self.weights = np.linalg.lstsq(past, now, rcond=None)[0]
        covariance = np.cov((now - past @ self.weights).T)
        precision = np.linalg.inv(covariance)
        self.views = np.hstack([np.diag(np.diag(covariance) ** -0.5), precision / np.sqrt(np.diag(precision))])

    def residuals(self, past: Array, now: Array) -> Array:
        return np.asarray((now - past @ self.weights) @ self.views)


class Scan:
    def __init__(self, train: Array) -> None:
        self.mean, self.std = train.mean(0), train.std(0)
        z = (train - self.mean) / self.std
        past, now = lagged(z), z[ORDER:]
        self.predictor, rows = Predictor(past, now), np.arange(len(now))
        held_out = []
        for fold in np.array_split(rows, 10):
            rest = np.setdiff1d(rows, fold)
            held_out.append(Predictor(past[rest], now[rest]).residuals(past[fold], now[fold]))
        self.scale = np.vstack(held_out).std(0)
        null = np.vstack(held_out) / self.scale
        self.trained_rows = len(null)
        self.smoothed_scale = [smooth(null, pole).std(0) for pole in SMOOTHERS]
        shuffled = self.tests(null[np.random.default_rng(0).integers(0, len(null), 8000)])
        self.limit = np.quantile(shuffled.max((0, 2)), 0.99)
        heat = self.tests(null).mean(1) / shuffled.mean((1, 2))[:, None]
        self.discount = np.maximum(np.maximum(heat, heat[4:].mean(0)), 1)

    def tests(self, unit: Array) -> Array:
        tests = []
        for width in WINDOWS:
            weight = 1 / (1 / width + 1 / self.trained_rows)
            tests += [weight * window_mean(unit, width) ** 2 / 2, variance_rise(unit, width, weight)]
            for pole, scale in zip(SMOOTHERS, self.smoothed_scale, strict=True):
                independent = (1 - pole**2) / (1 + pole**2)
                if width * independent >= 3:
                    tests.append(variance_rise(smooth(unit, pole) / scale, width, weight * independent))
        return np.array(tests)

    def alarms(self, data: Array) -> Array:
        z = (data - self.mean) / self.std
        unit = self.predictor.residuals(lagged(z), z[ORDER:]) / self.scale
        tests = self.tests(np.vstack([np.zeros((ORDER, unit.shape[1])), unit]))
        return np.asarray((tests / self.discount[:, None]).max((0, 2)) > self.limit)


def compare(harness: Harness) -> Iterator[Result]:
    history, rows = readings(1, TRAINING_ROWS), readings(2, BATCH_ROWS)
    rows[BATCH_ROWS // 2 :, 0] += 3
    model, ours, peer = harness.fit("scan", history, rows), harness.method("scan"), Scan(history)
    if not np.mean(peer.alarms(rows) == (model.scores > 1)) > 0.97:
        raise SystemExit("the two scans alarm on different rows")
    peers = {"NumPy": harness.time(partial(peer.alarms, rows))}
    yield Result(f"scan, {BATCH_ROWS} rows", BATCH_ROWS / ours["rows_per_second"], peers)
    yield Result("scan, a fit", ours["fit_seconds"], {"NumPy": harness.time(partial(Scan, history))})
