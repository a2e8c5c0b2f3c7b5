"""Measures the numbers of the `calibration` table on a folder of field cases, leaving out one source at a time.

    python benches/calibrate.py FOLDER [--program foreshock] [--method scan,modes] [--number NAME ...]

Each number is tried at its default and at two other values, the rest staying as they are. A value's merit on a source
is the ROC area plus the detection less the false alarms, in points over the default's. For each source in turn, the
value with the most merit on the other sources is chosen. The last column is what those choices gain on the sources
that were left out: above 0, the default can be bettered; at 0 or below, it stands. See field.py for the folder.
"""

import argparse
import tempfile
from pathlib import Path

import pandas as pd
from field import Case, find_cases, measure, program_scores

# The first value takes the number out, where that can be done.
TRIALS = {
    "kernel_widening": [1.0, 2.0],
    "widest_drifting_kernel": [0.2, 0.8],
    "changes_budget": [1.0, 4.0],
    "mode_cost": [0.0, 1.5],
    "borrowed_rows": [1.0, 60.0],
    "mode_ridge": [0.0, 3e-3],
    "scan_discount": [1.0, 2.0],
    "scan_wander": [0.0, 90.0],
    "scan_drifting": [0.0, 24.0],
    "wander_rows": [0.0, 30.0],
    "band_deviations": [3.0, 7.0],
    "band_trend": [0.0, 1.0],
    "levels_weight": [0.5, 1.0],
    "lone_power": [1.0, 6.0],
}


def merits(program: str, method: str, setting: str, cases: list[Case]) -> pd.Series:
    """The merit on each source of a line in the `calibration` table."""
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder) / "config.toml"
        config.write_text(f"[calibration]\n{setting}\n")
        options: list[str | Path] = ["--method", method, "--config", config]
        table = pd.DataFrame([measure(case, program_scores(program, options, case)) for case in cases])
    sources = table.drop(columns="case").groupby("source").mean().fillna(0)
    return sources["ROC area"] + sources["detection"] - sources["false alarms"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--program", default="foreshock")
    parser.add_argument("--method", default="scan,modes", help="smk-dca uses none of the numbers, and is slow")
    parser.add_argument("--number", nargs="+", choices=TRIALS, default=list(TRIALS))
    options = parser.parse_args()

    cases = find_cases(options.folder)
    default = merits(options.program, options.method, "", cases)
    for name in options.number:
        gains = pd.DataFrame({"default": default - default})
        for value in TRIALS[name]:
            gains[str(value)] = merits(options.program, options.method, f"{name} = {value}", cases) - default
        chosen = {source: gains.drop(source).mean().idxmax() for source in gains.index}
        left_out = sum(gains.loc[source, value] for source, value in chosen.items()) / len(chosen)
        tried = "; ".join(f"at {value}: {gain:+.2f}" for value, gain in gains.drop(columns="default").mean().items())
        kept = list(chosen.values()).count("default")
        print(f"{name:16} {tried:38} default chosen {kept} of {len(chosen)} times, {left_out:+.2f}", flush=True)


if __name__ == "__main__":
    main()
