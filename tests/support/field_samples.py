"""The magnetic circuit's force and flux, and ways to save them as a field table."""

from pathlib import Path

import numpy as np

from contactor_hil.models import ElectromagnetCircuit, tabulate

POSITIONS = 14e-3 * np.linspace(0, 1, 13) ** 2
AMPERE_TURNS = np.append(0, np.geomspace(100, 1e4, 14))
X, NI, FLUX, FORCE = (
    np.array(part) for part in tabulate(ElectromagnetCircuit(), POSITIONS, AMPERE_TURNS)
)
CURRENT, LINKAGE = NI / 900, FLUX * 900


def points(x=X, drive=CURRENT, *tables):
    return np.column_stack(
        [a.ravel() for a in (*np.meshgrid(x, drive, indexing="ij"), *(tables or (FORCE, LINKAGE)))]
    )


def save(rows, header="x [m],i [A],force [N],flux linkage [Wb]", name="field.csv", delimiter=","):
    np.savetxt(name, rows, "%.12g", delimiter, header=header, comments="")
    return name


def grid(down, across, values, corner=""):
    return [
        [corner, *map(float, across)],
        *([float(d), *map(float, row)] for d, row in zip(down, values, strict=True)),
    ]


def save_grid(name, rows, delimiter=","):
    text = "\n".join(delimiter.join(map(str, row)) for row in rows)
    Path(name).write_text(text.replace(".", ",") if delimiter == ";" else text)
    return name
