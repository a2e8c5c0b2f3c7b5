"""scikit-learn's conventions, and the frames of other libraries."""

import html

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.exceptions
from sklearn.utils.estimator_checks import check_estimator
from test_detector import plant

import foreshock

FEW_ROWS = "it fits on under 30 normal rows, from which no limit can be set"
EXPECTED_FAILURES = {
    "check_estimators_overwrite_params": FEW_ROWS,
    "check_dont_overwrite_parameters": FEW_ROWS,
    "check_estimators_fit_returns_self": FEW_ROWS,
    "check_readonly_memmap_input": FEW_ROWS,
    "check_n_features_in_after_fitting": FEW_ROWS,
    "check_estimators_dtypes": FEW_ROWS,
    "check_pipeline_consistency": FEW_ROWS,
    "check_estimators_pickle": FEW_ROWS,
    "check_f_contiguous_array_estimator": FEW_ROWS,
    "check_classifier_data_not_an_array": FEW_ROWS,
    "check_methods_sample_order_invariance": FEW_ROWS,
    "check_methods_subset_invariance": FEW_ROWS,
    "check_dict_unchanged": FEW_ROWS,
    "check_fit2d_predict1d": FEW_ROWS,
}


class DetectorOfFewRows(foreshock.Detector):
    """Adds noisy copies to a short history, so that the checks above get past their fit to what they are about."""

    def fit(self, X, y=None):
        rows = foreshock._cells.array_of(X)
        if rows.ndim != 2 or not 1 < len(rows) < 100:
            return super().fit(X, y)
        copies = np.tile(rows, (100, 1))
        return super().fit(copies + np.random.default_rng(0).normal(scale=0.1, size=copies.shape))


@pytest.mark.parametrize(
    ("kind", "expected_failures"), [(foreshock.Detector, EXPECTED_FAILURES), (DetectorOfFewRows, {})]
)
def test_it_passes_the_checks_of_scikit_learn(kind, expected_failures):
    # Two checks want outliers among the normal training rows, which 1% of so few would not give.
    detector = kind("mahalanobis", false_alarms=0.1)
    results = check_estimator(detector, expected_failed_checks=expected_failures, on_fail=None, on_skip=None)
    assert {result["check_name"]: result["exception"] for result in results if result["status"] == "failed"} == {}
    assert {result["check_name"] for result in results if result["status"] == "xfail"} == set(expected_failures)


def test_it_has_the_attributes_of_an_outlier_detector():
    with pytest.raises(sklearn.exceptions.NotFittedError):
        foreshock.Detector().predict(plant(1))
    detector = foreshock.Detector("mahalanobis")
    assert np.array_equal(detector.fit_predict(plant(1)), detector.predict(plant(1)))
    assert list(detector.feature_names_in_) == ["Feed", "Level", "Outlet"]
    rows = plant(2, fault=5)
    assert np.allclose(detector.decision_function(rows), detector.score_samples(rows) - detector.offset_)
    assert not hasattr(detector.fit(plant(1).to_numpy()), "feature_names_in_")


@pytest.mark.parametrize(("normal", "faulty"), [(1, -1), (0, 1), (False, True)])
def test_rows_that_y_marks_as_faulty_are_not_learnt(normal, faulty):
    labels = np.where(np.arange(400) < 300, normal, faulty)
    detector = foreshock.Detector("mahalanobis").fit(plant(1, fault=12), labels)
    assert (detector.predict(plant(2, fault=12))[300:] == -1).all()
    assert (detector.predict(plant(2)) == 1).mean() > 0.95


def test_a_wild_row_is_an_outlier_while_a_method_is_still_warming():
    detector = foreshock.Detector("scan").fit(plant(1))
    rows = plant(2)[:2].assign(Level=[1000.0, plant(2).Level[1]])
    assert list(detector.detect(rows).status) == ["warming"] * 2
    assert list(detector.predict(rows)) == [-1, 1]
    assert list(detector.predict(rows.assign(Feed=np.nan))) == [-1, 1]


def test_polars_arrow_and_times_as_text_give_the_verdicts_of_pandas():
    def timed(rows):
        return rows.assign(when=pd.date_range("2026-01-01", periods=400, freq="min")).drop(range(100, 120))

    history = timed(plant(1))
    today = timed(plant(2, fault=5))
    today.loc[50, "Level"] = np.nan
    expected = foreshock.Detector("scan").fit(history).detect(today)
    assert list(expected.status[[50, 100]]) == ["missing", "gap"]
    for form in [pl.from_pandas, lambda rows: pa.table(dict(rows.items())), lambda rows: rows.astype({"when": str})]:
        found = foreshock.Detector("scan").fit(form(history)).detect(form(today))
        assert np.array_equal(found.score, expected.score) and np.array_equal(found.status, expected.status)


def test_events_and_expected_values_come_as_frames():
    rows = plant(2, fault=12)
    verdicts = foreshock.Detector("scan").fit(plant(1)).detect(rows, expected=True)
    assert verdicts.events_frame().iloc[-1][["kind", "start", "sensor_1"]].tolist() == ["process", 301, "Outlet"]
    frame = verdicts.expected_frame(rows.index)
    assert (rows.Outlet > frame["expected"].Outlet + frame["band"].Outlet)[300:].all()


def test_a_report_is_saved_and_shown_in_a_notebook_with_names_as_text(tmp_path):
    names = {"Outlet": '"><b>Outlet'}
    report = foreshock.Detector("scan").fit(plant(1).rename(columns=names)).report(plant(2, 12).rename(columns=names))
    report.save(tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text(encoding="utf-8") == report.html and "Outlet" in report.html
    inline = report._repr_html_()
    assert inline.count("<") == 2 and html.escape(report.html) in inline
