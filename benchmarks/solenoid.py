"""Compares a plunger solenoid, described by files alone, with its finite-element results.

    python benchmarks/solenoid.py PATH

PATH is a copy of the Modelica Standard Library. Its authors calculated both tables, in
Modelica.Magnetic.FluxTubes.Examples.SolenoidActuator. Nothing is fitted.
"""

import re
import sys
import tempfile
from pathlib import Path

import numpy as np

from contactor_hil import run

STOP = 0.25e-3
PRODUCT = """
format: 1
product: Plunger solenoid
components: {mechanics: mechanics_plunger}
set:
  electromagnet.coil_resistance: 10 Ohm
  mechanics.anchor_mass: 26.04 g
  mechanics.roof_position: 4.75 mm
  mechanics.release_stiffness: 0 N/m
magnet: {file: static.csv, turns: 957, at_current: 1.2 A, closed_at: 0.25 mm}
"""
STROKE = """
format: 1
system: solenoid
contactor: product.yaml
stop: 20 ms
events: [{at: 0 s, set: {electromagnet.source_voltage: 12 V}}]
measures:
  arrival: {to: mechanics.seated}
  first_peak: {max: current, while: mechanics.core_impact_time < 0 s}
"""


def table_in(library: Path, name: str) -> np.ndarray:
    file = next(library.rglob(f"SolenoidActuator/{name}.mo"), None)
    if file is None:
        sys.exit(f"{library} has no SolenoidActuator/{name}.mo")
    (text,) = re.findall(r"table\s*=\s*\[(.*?)\]", file.read_text("utf-8"), re.DOTALL)
    return np.array([row.split(",") for row in text.split(";")], float)


def main(library: Path) -> None:
    time, current, _, position = table_in(library, "ComparisonPullInStroke").T
    arrived = int(np.argmax(position <= STOP))
    between = [arrived, arrived - 1]
    theirs = {
        "arrival": np.interp(STOP, position[between], time[between]),
        "first_peak": current[:arrived].max(),
    }
    with tempfile.TemporaryDirectory() as name:
        folder, header = Path(name), "position [m],force [N],inductance [H]"
        static = table_in(library, "ComparisonQuasiStatic")[:, [0, 1, 3]]
        np.savetxt(folder / "static.csv", static, delimiter=",", header=header, comments="")
        (folder / "product.yaml").write_text(PRODUCT)
        (folder / "stroke.yaml").write_text(STROKE)
        result = run(folder / "stroke.yaml")
    for name, expected in theirs.items():
        ours, unit = result.metrics[name], result.summary["units"][name]
        print(
            f"{name}: {ours:.5g} {unit} against {expected:.5g} {unit}, {ours / expected - 1:+.2%}"
        )
    print(*result.summary["notes"], sep="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
