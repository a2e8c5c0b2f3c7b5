"""Fits and scores with a wheel that has just been installed, in an environment that has nothing else."""

import numpy as np

import foreshock

history = np.random.default_rng(0).normal(size=(300, 3))
detector = foreshock.Detector().fit(history)
assert detector.detect(history).alarm.mean() < 0.1
assert (detector.predict(history + 9) == -1).all()
print(f"the wheel of foreshock {foreshock.__version__} fits and scores")
