"""Runs Foreshock and its peers in turn on the same work, compares their results, and prints the ratios of their times."""

import argparse
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

import fenet
import kernels
import kpca
import scan
import smk_dca
import torch
from harness import Harness

PARTS = {
    "smk-dca": smk_dca.compare,
    "kernels": kernels.compare,
    "scan": scan.compare,
    "fenet": fenet.compare,
    "kpca": kpca.compare,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="foreshock", help="the foreshock program")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--seconds", type=float, default=2, help="the time spent on each figure")
    parser.add_argument("--json", action="store_true", help="print a JSON object a line, with every peer's time")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        harness = Harness(options.program, Path(folder), torch.device("cpu"), options.seconds)
        adapter = harness.bench("--kernel", "Adam")["adapter"]
        # A software adapter is compared with the processor that it runs on.
        if "software" not in adapter:
            if not torch.cuda.is_available() and not torch.backends.mps.is_available():
                raise SystemExit(f"Foreshock has {adapter}, but PyTorch has no GPU; install a build that has")
            harness.device = torch.device("cuda" if torch.cuda.is_available() else "mps")
        sides = {"adapter": adapter, "peers": f"PyTorch {torch.__version__} on {harness.device}"}
        heading = "| work | Foreshock | best peer | its time | times faster |\n| --- | --- | --- | --- | --- |"
        print(json.dumps(sides) if options.json else "\n".join([*sides.values(), "", heading]))
        for part in options.only:
            for result in PARTS[part](harness):
                ours, theirs = (f"{1e3 * seconds:.3g} ms" for seconds in (result.ours, result.peers[result.best]))
                row = f"| {result.work} | {ours} | {result.best} | {theirs} | {result.ratio:.2f} |"
                print(json.dumps(asdict(result) | {"ratio": result.ratio}) if options.json else row, flush=True)


if __name__ == "__main__":
    main()
