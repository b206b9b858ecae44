"""Runs each shipped contactor scenario in OpenModelica, and compares every closing and opening.

Run: python benchmarks/modelica.py [SCENARIO...]. It needs `omc` on PATH.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from contactor_hil import export, run, shipped

LATCHES = ("first_touch_time", "separation_time")
# Bounces lie closer together than this, and operations further apart.
SETTLED = 0.05


def operations(signals: Mapping[str, np.ndarray], prefix: str) -> np.ndarray:
    """The first touch of each closing, and the last separation before each next one."""
    touches, separations = (np.unique(signals[prefix + latch]) for latch in LATCHES)
    touches = touches[touches > 0]
    ends = np.append(touches[1:], np.inf)
    last = [separations[separations < end].max() for end in ends]
    return np.array(
        [*touches, *(t for t, start in zip(last, touches, strict=True) if t > start + SETTLED)]
    )


def in_openmodelica(name: str, folder: Path) -> dict[str, np.ndarray]:
    export(name, folder / "S.mo")
    wanted = f"system.mechanics_({'|'.join(LATCHES)})"
    (folder / "s.mos").write_text(
        f'loadFile("S.mo"); simulate(S.Scenario, outputFormat="csv", variableFilter="{wanted}");'
    )
    said = subprocess.run(
        ["omc", "s.mos"],
        cwd=folder,
        env={**os.environ, "CFLAGS": ""},
        capture_output=True,
        text=True,
    ).stdout
    if "The simulation finished successfully" not in said:
        raise SystemExit(said)
    with (folder / "S.Scenario_res.csv").open() as file:
        names = file.readline().strip().replace('"', "").split(",")
        return dict(zip(names, np.loadtxt(file, delimiter=",").T, strict=True))


if __name__ == "__main__":
    print("| Scenario | Closings and openings | Largest difference |\n|---|---|---|")
    for scenario in sys.argv[1:] or [name for name in shipped()["scenarios"] if name != "vehicle"]:
        with tempfile.TemporaryDirectory() as scratch:
            theirs = operations(in_openmodelica(scenario, Path(scratch)), "system.mechanics_")
        ours = operations(run(scenario).signals, "mechanics.")
        same = len(ours) == len(theirs)
        worst = f"{1e3 * np.abs(ours - theirs).max():.2f} ms" if same else f"{len(theirs)} there"
        print(f"| `{scenario}` | {len(ours)} | {worst} |", flush=True)
