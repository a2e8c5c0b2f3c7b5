"""Python does with a frame what the command line does with its file. `.ci/run` names the built program."""

import io
import json
import os
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from test_detector import plant

import foreshock

pytestmark = pytest.mark.filterwarnings("ignore::foreshock.DataWarning")

PLANT_FILE = """
methods = ["scan"]
exclude = ["2026-01-01T03:00/2026-01-01T03:30"]
sensors."Out*" = { unit = "bar", high = 20 }
"""


@pytest.fixture(autouse=True)
def in_a_folder_with_a_plant_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "plant.toml").write_text(PLANT_FILE)


def run(*arguments, text=None, check=True):
    command = [os.environ["FORESHOCK_PROGRAM"], *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=check)


def table(*arguments, text=None):
    return pd.read_csv(io.StringIO(run(*arguments, "--format", "csv", text=text).stdout))


def timed(rows):
    """The rows a minute apart, with a gap of 20."""
    return rows.assign(time=pd.date_range("2026-01-01", periods=len(rows), freq="min")).drop(range(100, 120))


def fit_both_ways(history, *options, **arguments):
    history.to_csv("history.csv", index=False)
    run("fit", "history.csv", "--config", "plant.toml", "-o", "model", *options)
    return foreshock.Detector(settings="plant.toml").fit(history, **arguments)


def assert_same(lines, scores, statuses):
    """The program writes a line for each row that it judged, with that row's number."""
    judged = lines.row.to_numpy() - 1
    assert np.allclose(np.asarray(scores)[judged], lines.score, rtol=1e-4, atol=1e-6)
    assert list(np.asarray(statuses)[judged]) == list(lines.status)


def assert_detects_alike(detector, today, model="model"):
    today.to_csv("today.csv", index=False)
    verdicts = detector.detect(today)
    assert_same(table("detect", model, "today.csv", "--events", "events.csv"), verdicts.score, verdicts.status)
    theirs = pd.read_csv("events.csv")
    columns = ["start", "end", "kind", "summary"]
    assert verdicts.events_frame()[columns].values.tolist() == theirs[columns].values.tolist()
    return verdicts


def unix_seconds(rows):
    return (rows.time - pd.Timestamp(0)) // pd.Timedelta("1s")


TIME_FORMS = {
    "dates": lambda rows: rows,
    "text": lambda rows: rows.assign(time=rows.time.dt.strftime("%d.%m.%Y %H:%M")),
    "a zone": lambda rows: rows.assign(time=rows.time.dt.tz_localize("Asia/Kolkata")),
    "Unix seconds": lambda rows: rows.assign(time=unix_seconds(rows)),
    "Unix milliseconds": lambda rows: rows.assign(time=1000 * unix_seconds(rows)),
    "a date and a time": lambda rows: rows.assign(day=rows.time.dt.date, time=rows.time.dt.time),
    "the export's date too": lambda rows: rows.assign(exported=pd.Timestamp("2026-06-01 12:00")).iloc[:, ::-1],
}


@pytest.mark.parametrize("form", TIME_FORMS)
def test_times_in_any_form_show_the_same_gap_and_periods(form):
    detector = fit_both_ways(TIME_FORMS[form](timed(plant(1))))
    assert (
        detector.summary_["summary"]["used_rows"] == foreshock.Detector.load("model").summary_["summary"]["used_rows"]
    )
    today = TIME_FORMS[form](timed(plant(2, fault=30)))
    verdicts = assert_detects_alike(detector, today)
    assert verdicts.status[100] == "gap" and {event.kind for event in verdicts.events} == {"process", "limit"}
    pushed = [detector.push(row) for row in today.to_dict("records")]
    assert [verdict.status for verdict in pushed] == list(verdicts.status)


def test_polars_and_arrow_keep_a_zone_too():
    history = TIME_FORMS["a zone"](timed(plant(1)))
    notes = [note for note in fit_both_ways(history).notes_ if "03:00:00+05:30" in note]
    for form in [pl.from_pandas, lambda rows: pa.table(dict(rows.items()))]:
        assert notes and notes[0] in foreshock.Detector(settings="plant.toml").fit(form(history)).notes_


def test_rows_out_of_order_and_repeats_are_sorted_dropped_and_told_of():
    detector = fit_both_ways(timed(plant(1)))
    today = timed(plant(2, fault=12))
    today = pd.concat([today[200:], today[:210]])
    assert_detects_alike(detector, today)
    for _ in range(2):
        with pytest.warns(foreshock.DataWarning, match="duplicates") as caught:
            detector.detect(today)
        assert caught[0].filename == __file__
    with pytest.raises(ValueError, match="10min apart"):
        detector.detect(timed(plant(2))[::10])


def test_a_column_of_labels_keeps_faults_out_of_the_fit():
    detector = fit_both_ways(timed(plant(1, fault=3).assign(anomaly=(np.arange(400) >= 300).astype(int))))
    assert any("labelled as faulty" in note for note in detector.notes_)
    assert_detects_alike(detector, timed(plant(2, fault=3)))


def test_the_words_of_a_signal_are_read_as_the_model_learnt_them():
    def with_valve(rows):
        return timed(rows.assign(valve=np.where(rows.Feed > 0, "OPEN", "CLOSED")))

    fit_both_ways(with_valve(plant(1)))
    verdicts = assert_detects_alike(foreshock.Detector.load("model"), with_valve(plant(2)))
    assert "missing" not in verdicts.status


def fleet(seed, fault=0.0):
    pumps = [timed(plant(seed)).assign(pump=7), timed(3 * plant(seed + 1, fault) - 40).assign(pump=8)]
    return pd.concat(pumps).sort_values("time", kind="stable")


def test_a_model_remembers_the_column_of_a_fleet():
    fit_both_ways(fleet(1), "--stream", "pump", streams="pump").save("from_python")
    detector = foreshock.Detector.load("from_python")
    assert detector.sensors_ == ["Feed", "Level", "Outlet"]
    today = fleet(3, fault=12)
    assert_detects_alike(detector, today, "from_python")
    verdicts = assert_detects_alike(detector, today)
    assert np.array_equal(detector.detect(today.set_index(["pump", "time"])).score, verdicts.score)
    assert (detector.predict(today)[:40] == 1).all()
    assert "<html" in detector.report(today, asset=8).html
    with pytest.raises(ValueError, match="no row belongs"):
        detector.report(today, asset=9)

    monitor = detector.monitor(streams=2)
    ticks = [
        monitor.score(tick[detector.sensors_].to_numpy(), tick.pump, times=tick.time)
        for _, tick in today.groupby("time")
    ]
    assert list(np.concatenate([tick.status for tick in ticks])) == list(verdicts.status)
    assert np.allclose(np.concatenate([tick.score for tick in ticks]), verdicts.score, rtol=1e-4)


def test_push_is_watch_with_repeats_absent_keys_and_tags_that_come_apart():
    detector = fit_both_ways(timed(plant(1)))
    lines = []
    for number, row in enumerate(timed(plant(2, fault=12)).astype({"time": str}).to_dict("records")):
        lines.append({"time": row["time"], "Feed": row["Feed"]})
        if number % 50 != 49:
            lines.append({key: row[key] for key in ["time", "Level", "Outlet"]})
    lines.insert(41, lines[10])
    theirs = table("watch", "model", text="".join(json.dumps(line) + "\n" for line in lines))
    with pytest.warns(foreshock.DataWarning, match='missing until they come: "Level", "Outlet"'):
        judged = [verdict for verdict in map(detector.push, lines) if verdict.status != "held"]
    assert [verdict.status for verdict in judged] == list(theirs.status) and {"gap", "missing"} < set(theirs.status)
    assert np.allclose([verdict.score for verdict in judged], theirs.score, rtol=1e-4, atol=1e-6)

    held = detector.push(lines[-1])
    assert held == judged[-1]._replace(status="held") and held.alarm


def test_push_takes_the_time_of_a_series_or_one_that_is_given():
    detector = fit_both_ways(timed(plant(1)))
    today = timed(plant(2)).set_index("time")[90:110]

    def gaps(verdicts):
        return [number for number, verdict in enumerate(verdicts) if verdict.status == "gap"]

    assert gaps(detector.push(row, "by label") for _, row in today.iterrows()) == [10]
    assert gaps(detector.push(today[number : number + 1], "by frame") for number in range(20)) == [10]
    assert gaps(detector.push(row.to_numpy(), "given", time) for time, row in today.iterrows()) == [10]
    assert gaps(detector.push(row, "none", time="") for _, row in today.iterrows()) == []
    with pytest.raises(ValueError, match="day or the month first"):
        detector.push([0, 0, 0], time="01/02/2026 10:00")
    with pytest.raises(ValueError, match='did you mean "Feeds"'):
        detector.monitor().push({"Feeds": 1.0})


def test_rebaseline_gives_the_same_model_and_says_the_same():
    detector = fit_both_ways(timed(plant(1)))
    since = timed(plant(2)).assign(Level=lambda rows: rows.Level + 12)
    since.to_csv("since.csv", index=False)
    said = run("rebaseline", "model", "since.csv", "--sensor", "lev*", "-o", "new").stderr
    accepted = detector.rebaseline(since, "lev*")
    assert "Level" in accepted.notes_[-1] and accepted.notes_[-1] in said
    assert list(accepted.feature_names_in_) == list(detector.feature_names_in_)
    assert assert_detects_alike(accepted, since, "new").alarm.mean() < 0.05


def test_delays_change_without_a_refit():
    detector = fit_both_ways(timed(plant(1)))
    today = timed(plant(2, fault=12))[:283]
    assert not detector.detect(today).events
    assert [event.start for event in detector.with_delays(2, 10).detect(today).events] == [281]


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        ("false_alarms = 2.0", {"false_alarms": 2.0}),
        ("running = { sensor = 'Fed', above = 1 }", {"running": {"sensor": "Fed", "above": 1}}),
        ("sensors.Level = { low = 2, high = 1 }", {"sensors": {"Level": {"low": 2, "high": np.int64(1)}}}),
        ("sensors.Level.role = 'imput'", {"sensors": {"Level": {"role": "imput"}}}),
        ("exclude = ['yesterday']", {"exclude": ("yesterday",)}),
    ],
)
def test_a_wrong_setting_has_the_same_error(text, keys, tmp_path):
    plant(1).to_csv("history.csv", index=False)
    (tmp_path / "plant.toml").write_text(text)
    theirs = run("fit", "history.csv", "--config", "plant.toml", "-o", "model", check=False).stderr
    for settings in ["plant.toml", keys]:
        with pytest.raises(ValueError) as caught:
            foreshock.Detector(settings=settings).fit(plant(1))
        assert all(part.strip() in theirs for part in str(caught.value).split(";"))
