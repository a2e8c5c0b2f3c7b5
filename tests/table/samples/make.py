"""Writes the samples in this folder with the programs that users write such files with.

Needs numpy, scipy, pyarrow and openpyxl.
"""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl  # type: ignore
import pyarrow as pa  # type: ignore
import pyarrow.parquet as pq  # type: ignore
from scipy.io import savemat  # type: ignore

HERE = Path(__file__).parent
TIMES = [dt.datetime.fromisoformat(f"2026-10-24T12:0{minute}") for minute in (0, 3, 6)]
MATRIX = np.array([[1, 20], [3, 40], [5, 60]])


def workbook() -> None:
    book = openpyxl.Workbook()
    book.active.title = "Cover"
    book.active.append(["Monthly report"])
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("Pump")
    for row in (
        ["Pump 3"],
        [],
        ["time", "flow", "head, total", "running", "note"],
        [None, "l/s", "m"],
        [TIMES[0], 1.234, 2704, True, "two\nlines"],
        [TIMES[1], "Bad", 2706, False],
        [TIMES[2], 1.236, "#N/A", True],
        ["Total", 2.47, 5410],
    ):
        sheet.append([None, *row])
    sheet = book.create_sheet("Apart")
    sheet.append(["day", "clock", "a"])
    for time in TIMES:
        sheet.append([time.date(), time.time(), 1.5])
    sheet = book.create_sheet("Across")
    sheet.append(["a", 1, 3, 5])
    sheet.append(["b", 20, 40, 60])
    book.save(HERE / "pump.xlsx")


def parquet() -> None:
    columns = {
        "at": pa.array(TIMES, pa.timestamp("ns", "UTC")),
        "f64": [1.234, None, 3.0],
        "f32": pa.array([1.5, 2.5, float("nan")], pa.float32()),
        "f16": np.array([1.5, 2.5, 3.5], np.float16),
        "i8": pa.array([-1, 2, None], pa.int8()),
        "u32": pa.array([4_000_000_000, 2, 3], pa.uint32()),
        "decimal": [Decimal("-1.25"), Decimal("2.50"), None],
        "running": [True, False, None],
        "motor": [{"amps": 7.5}, None, {"amps": 8.5}],
        "spectrum": [[1.0], [], [2.0, 3.0]],
        "unit": ["a", "b", "a"],
        "anomaly": [0, 0, 1],
        "__index_level_0__": [9, 4, 7],
    }
    codecs = ["snappy", "gzip", "zstd", "lz4", "none"]
    table = pa.table(columns)
    paths = ["motor.amps" if name == "motor" else name for name in columns]
    compression = {path: codecs[at % 5] for at, path in enumerate(paths)}
    plain = {"store_schema": False, "write_statistics": False}
    pq.write_table(table, HERE / "types.parquet", row_group_size=2, compression=compression, **plain)
    rows = np.arange(3000)
    long = {
        "time": pa.array(rows // 2 * 1000, pa.timestamp("ms")),
        "tag": ["a", "b"] * 1500,
        "value": rows % 7,
    }
    delta = {"time": "DELTA_BINARY_PACKED", "tag": "DELTA_BYTE_ARRAY", "value": "DELTA_BINARY_PACKED"}
    pq.write_table(
        pa.table(long),
        HERE / "long.parquet",
        row_group_size=1001,
        use_dictionary=False,
        column_encoding=delta,
        data_page_version="2.0",
        **plain,
    )


def arrays() -> None:
    np.save(HERE / "matrix.npy", MATRIX.astype("<f8"))
    np.savez_compressed(HERE / "labelled.npz", y=[0, 1, 0], X=np.asfortranarray(MATRIX, np.int16), version=2)
    codes = ["i1", "<i2", ">i4", "<i8", "u1", ">u2", "<u4", "<u8", "<f2", ">f4", ">f8"]
    vectors = {code.strip("<>"): np.array([1, 100, 7 if "u" in code else -7], code) for code in codes}
    others = {"on": np.array([True, False, True]), "at": np.array(TIMES, "M8[s]"), "z": np.ones(3, complex)}
    np.savez_compressed(HERE / "types.npz", allow_pickle=False, **vectors, **others)
    record = {"X097_DE_time": [[1.5], [2.5], [0.5]], "X097_FE_time": np.array([1, -2, 3], "i2"), "X097RPM": 1796}
    savemat(HERE / "record.mat", record)
    mixed = {"data": MATRIX.astype("f4"), "short": [1.5, 2.5], "title": "pump", "info": {"rate": 12.0}}
    savemat(HERE / "compressed.mat", mixed, do_compression=True)


if __name__ == "__main__":
    workbook()
    parquet()
    arrays()
