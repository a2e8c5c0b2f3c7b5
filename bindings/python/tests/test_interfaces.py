"""One model gives the same scores through every interface. `.ci/run` names the built programs."""

import io
import os
import re
import subprocess

import numpy as np
import pandas as pd
import pytest

import foreshock

PROGRAM = os.environ["FORESHOCK_PROGRAM"]
C_EXAMPLE = os.environ["FORESHOCK_C_EXAMPLE"]


def output(*command, text=None):
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


def every_method():
    """The program lists them when it is asked for one that it lacks."""
    refusal = subprocess.run([PROGRAM, "fit", "--method", "?"], capture_output=True, text=True, check=False).stderr
    return re.search(r"choose from (.*)", refusal)[1].split(", ")


@pytest.mark.parametrize("method", [*every_method(), "smk-dca,scan"])
def test_scores_agree(method, tmp_path):
    rng = np.random.default_rng(1)
    rows = np.round(rng.normal(size=(1100, 1)) + rng.normal(size=(1100, 6)), 4)
    rows[1050:, 2] += 8
    frame = pd.DataFrame(rows, columns=list("abcdef"))
    model = tmp_path / "model"
    data = tmp_path / "test.csv"
    transfer = {
        "source_normal": frame[:400],
        "source_fault": frame[400:800] + [4, 0, 0, 0, 0, 0],
        "target": frame[:1000],
    }
    foreshock.Detector(method, epochs=1, settings={"kica": {"steps": 2}}).fit(frame[:1000], **transfer).save(model)
    frame[1000:].to_csv(data, index=False)

    expected = foreshock.Detector.load(model).detect(frame[1000:]).score
    assert expected[-10:].mean() > 1 > np.median(expected[:50])
    for text in [output(PROGRAM, "detect", model, data), output(PROGRAM, "watch", model, text=data.read_text())]:
        assert np.allclose(pd.read_csv(io.StringIO(text)).score, expected, rtol=1e-4, atol=1e-6)
    text = output(C_EXAMPLE, model, text=frame[1000:].to_csv(index=False, header=False))
    assert np.allclose(pd.read_csv(io.StringIO(text), header=None)[0], expected, rtol=1e-4, atol=1e-6)
