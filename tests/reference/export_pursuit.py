"""Writes pursuit.json: a seeded dictionary and signals, and their codes by scikit-learn's matching pursuit."""

import json
from pathlib import Path

import numpy as np
from sklearn.linear_model import orthogonal_mp

SIZE, ATOMS, SIGNALS = 18, 27, 12

rng = np.random.default_rng(1)
# Whole numbers keep the file small. The test scales the atoms to unit length, as is done here.
atoms = rng.integers(-9, 10, (ATOMS, SIZE))
signals = rng.integers(-9, 10, (SIGNALS, SIZE))
unit = atoms / np.linalg.norm(atoms, axis=1, keepdims=True)
codes = {
    sparsity: orthogonal_mp(unit.T, signals.T.astype(float), n_nonzero_coefs=sparsity).T.round(6).ravel().tolist()
    for sparsity in (1, 4, 9)
}
reference = {"atoms": atoms.ravel().tolist(), "signals": signals.ravel().tolist(), "codes": codes}
Path(__file__).with_name("pursuit.json").write_text(json.dumps(reference, separators=(",", ":")) + "\n")
