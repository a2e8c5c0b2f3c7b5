"""The worked examples of the manual run as they are written. `.ci/run` names the built program."""

import os
import re
import runpy
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[3]


def first_example(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)[1]


def test_the_leak_is_found_in_python_and_then_in_c(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("pump.py").write_text(first_example("python.md", "python"))
    names = runpy.run_path("pump.py")
    leak = names["verdicts"].events[-1]
    assert leak.start_time.startswith("2026-03-02 20:0") and leak.summary.startswith("outflow is 0.")
    assert names["verdict"].alarm

    Path("pump.c").write_text(first_example("c.md", "c"))
    built = Path(os.environ["FORESHOCK_PROGRAM"]).parent
    options = [f"-I{ROOT}/bindings/c/include", f"-L{built}", "-lforeshock_c", f"-Wl,-rpath,{built}"]
    subprocess.run(["cc", "-Wall", "-Werror", "pump.c", *options, "-o", "pump"], check=True)
    rows = "".join(f"{time.timestamp()} {a} {b} {c}\n" for time, a, b, c in names["today"].itertuples())
    printed = subprocess.run(["./pump"], input=rows, capture_output=True, text=True, check=True).stdout
    assert printed.splitlines()[-1] == leak.summary
