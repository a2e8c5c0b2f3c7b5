import pickle
import sys
import threading

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foreshock


def plant(seed, fault=0.0):
    """400 rows of three related sensors, whose Outlet reads `fault` too high in the last 100."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(400, 1)) + rng.normal(size=(400, 3)), columns=["Feed", "Level", "Outlet"])
    frame.loc[300:, "Outlet"] += fault
    return frame


@pytest.fixture(scope="module")
def detector():
    return foreshock.Detector(epochs=2, settings={"smk-dca": {"width": 8}}).fit(plant(1))


def test_it_follows_the_signs_of_scikit_learn(detector):
    faulty = plant(2, fault=12)
    labels = detector.predict(faulty)
    assert (labels[300:] == -1).all() and (labels[:300] == 1).mean() > 0.97
    assert np.array_equal(detector.decision_function(faulty) < 0, labels == -1)
    verdicts = detector.detect(faulty, shares=True)
    assert (verdicts.to_frame().sensor_1[300:] == "Outlet").all()
    assert np.allclose(verdicts.shares[10:].sum(axis=1), 1)


def test_it_gives_events_with_their_kinds_and_summaries(detector):
    rows = plant(2, fault=12)
    rows.loc[100:199, "Level"] = np.nan
    silent, fault = [event for event in detector.detect(rows).events if event.end - event.start > 20]
    assert (silent.kind, silent.open, silent.summary) == ("sensor", False, "Level has given no value for 100 rows")
    assert (fault.kind, fault.open, next(iter(fault.sensors))) == ("process", True, "Outlet")
    assert fault.summary.startswith("Outlet is 12 above its expected")
    monitor = detector.monitor()
    monitor.score(rows[:200])
    assert monitor.events()[-1].open
    monitor.push(rows.iloc[200])
    assert monitor.events() == [silent]


def test_it_gives_expected_values_that_a_fault_does_not_drag(detector):
    healthy, faulty = (detector.detect(plant(2, fault), expected=True) for fault in (0, 12))
    assert detector.detect(plant(2)).expected is None
    assert (plant(2, fault=12).Outlet[300:] > (faulty.expected + faulty.band)[300:, 2]).all()
    assert np.abs((faulty.expected - healthy.expected)[300:].mean(axis=0)).max() < 0.2


def test_it_clones_and_serves_in_a_pipeline():
    pipeline = clone(make_pipeline(StandardScaler(), foreshock.Detector("pca"))).set_params(detector__false_alarms=0.3)
    assert 0.15 < (pipeline.fit(plant(1)).predict(plant(2)) == -1).mean() < 0.4


def test_any_form_of_the_same_rows_gives_the_same_scores(detector):
    frame = plant(2, fault=5)
    expected = detector.score_samples(frame)
    reordered = frame[["Outlet", "Feed", "Level"]].rename(columns=str.upper).assign(note="shift B")
    for rows in [reordered, np.asfortranarray(frame), frame.to_numpy().tolist(), pd.DataFrame(frame.to_numpy())]:
        assert np.array_equal(detector.score_samples(rows), expected)
    for stream, form in enumerate([np.asarray, dict, lambda row: row[::-1]]):
        pushed = [detector.push(form(row), stream).score for _, row in frame[:30].iterrows()]
        assert np.allclose(pushed, -expected[:30], rtol=1e-4)


def test_labels_times_and_text_are_not_sensors():
    frame = plant(1).astype({"Level": object})
    frame = frame.assign(anomaly=0, shift="B", when=pd.date_range("2026-01-01", periods=400, freq="min"))
    frame.loc[50, "Level"] = "Bad Input"
    detector = foreshock.Detector("scan").fit([frame[:200], frame[200:]])
    assert detector.sensors_ == ["Feed", "Level", "Outlet"] and "anomaly, shift, when" in detector.notes_[0]
    assert detector.summary_["summary"]["runs"] == 2
    assert list(detector.detect(frame.drop(range(100, 150))).status[[50, 99, 100]]) == ["missing", "ok", "gap"]


def test_a_column_without_numbers_is_left_out_of_an_array_too():
    rows = plant(1).assign(Feed=np.nan).to_numpy()
    detector = foreshock.Detector("pca").fit(rows)
    assert detector.sensors_ == ["2", "3"]
    assert detector.push(rows[0]).score == pytest.approx(detector.detect(rows).score[0])


def test_models_and_streams_pickle(detector, tmp_path):
    frame = plant(2, fault=5)
    expected = detector.detect(frame).score
    detector.save(tmp_path / "model")
    for copy in [pickle.loads(pickle.dumps(detector)), foreshock.Detector.load(tmp_path / "model")]:
        assert np.array_equal(copy.detect(frame).score, expected)
    monitor = detector.monitor(streams=2)
    monitor.score(frame[:100].loc[np.repeat(range(100), 2)], streams=["a", "b"] * 100)
    later = pickle.loads(pickle.dumps(monitor)).score(frame[100:], streams=["b"] * 300)
    assert np.allclose(later.score, expected[100:], rtol=1e-4)
    assert (detector.with_false_alarms(0.2).detect(frame).score[10:] > expected[10:]).all()


def test_other_threads_run_during_a_fit():
    data = foreshock._training.TrainingData([foreshock._tables.Frame(["1", "2", "3"], plant(1).to_numpy())])
    fitting = threading.Event()
    models = []

    def fit():
        fitting.set()
        models.append(foreshock._native.Model.fit(data, '{"epochs": 5}', None))

    # No switch is forced, so this thread can only run again if the fit lets go of the GIL or ends.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    thread = threading.Thread(target=fit)
    thread.start()
    during = fitting.is_set() and not models
    thread.join()
    sys.setswitchinterval(interval)
    assert during and models


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda fitted: foreshock.Detector().predict(plant(1)), foreshock.NotFittedError, "fit"),
        (lambda fitted: foreshock.Detector("magic").fit(plant(1)), ValueError, "smk-dca"),
        (lambda fitted: foreshock.Detector().fit(plant(1)[:5]), ValueError, "too few rows"),
        (lambda fitted: foreshock.Detector(adapter="no such card").fit(plant(1)), foreshock.GpuError, "no adapter"),
        (lambda fitted: foreshock.Detector.load("nowhere"), FileNotFoundError, "nowhere"),
        (lambda fitted: fitted.predict(plant(1).drop(columns=["Feed", "Level"])), ValueError, "Level"),
        (lambda fitted: fitted.predict(np.zeros((5, 2))), ValueError, "3 sensors"),
        (lambda fitted: fitted.predict(np.zeros(3)), ValueError, "rows x sensors"),
        (lambda fitted: fitted.push([1.0]), ValueError, "3 sensors"),
    ],
)
def test_errors_name_their_cause(detector, call, kind, words):
    with pytest.raises(kind, match=words):
        call(detector)


def test_frames_are_read_as_files_are_or_refused():
    frame = plant(1).assign(pump=lambda rows: np.where(np.arange(len(rows)) % 2, "On", "Off"))
    detector = foreshock.Detector("mahalanobis").fit(frame)
    assert detector.sensors_[-1] == "pump" and set(detector.detect(frame).status) == {"ok"}
    assert detector.push(frame.iloc[[7]]).score == pytest.approx(detector.detect(frame).score[7], rel=1e-4)
    with pytest.raises(ValueError, match="names or positions"):
        detector.fit(plant(1).set_axis([101, 102, 103], axis=1))
    with pytest.raises(ValueError, match='no column is called "asset"'):
        detector.monitor().score(frame[:4], streams="asset")


def test_it_takes_the_keys_of_a_plant_file():
    settings = {"running": {"sensor": "Feed", "below": 50}, "sensors": {"Out*": {"high": 20}}}
    detector = foreshock.Detector("mahalanobis", settings=settings).fit(plant(1))
    frame = plant(2, fault=30)
    frame.loc[:9, "Feed"] = 99
    verdicts = detector.detect(frame)
    assert (verdicts.status[:10] == "off").all() and not verdicts.alarm[:10].any()
    assert {event.kind for event in verdicts.events} == {"limit", "process"}
    with pytest.raises(ValueError, match="did you mean `running`"):
        foreshock.Detector(settings={"runing": {}}).fit(plant(1))


def test_it_accepts_a_recalibrated_sensor_and_a_lost_column(detector):
    frame = plant(2).assign(Outlet=lambda rows: rows.Outlet + 12)
    assert detector.detect(frame).alarm.mean() > 0.9
    assert detector.rebaseline(frame[:200], "Outlet").detect(frame).alarm.mean() < 0.05
    with pytest.warns(UserWarning, match="Outlet"):
        assert [event.kind for event in detector.detect(frame.drop(columns="Outlet")).events] == ["sensor"]


def test_each_asset_of_a_fleet_has_its_own_baseline():
    assets = ["a"] * 400 + ["b"] * 400
    detector = foreshock.Detector("mahalanobis").fit(pd.concat([plant(1), 3 * plant(2) + 40]), streams=assets)
    verdicts = detector.monitor().score(pd.concat([plant(3, fault=12), 3 * plant(4) + 40]), assets)
    assert verdicts.alarm[300:400].all() and verdicts.alarm[400:].mean() < 0.05
