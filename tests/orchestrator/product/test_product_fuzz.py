"""Generated field tables read back, and damaged ones and contactor files are read or refused."""

import io
from pathlib import Path

import field_samples as fields
import numpy as np
import pytest
from damage import (
    check_read_or_refused,
    damaged,
    damaged_bytes,
    damaged_yaml,
    efforts,
    saved,
    seeded,
)
from readers import magnet, resolved
from scipy.io import savemat

from contactor_hil import BadInputError
from contactor_hil.orchestrator.files.shipped import FOLDER


def field_table(rng):
    x, i = fields.X[::3], fields.CURRENT[::3]
    force, linkage = fields.FORCE[::3, ::3], fields.LINKAGE[::3, ::3]
    text, kind = (
        "{file: field.csv, turns: 900, closed_at: 0 mm, units: {force: N}}",
        rng.randrange(4),
    )
    fields.save(fields.points(x, i, force, linkage))
    if kind == 0:
        magnet(damaged_yaml(rng, text))
        return
    if kind == 1:
        fields.save_grid("force.csv", fields.grid(x, i, force))
        fields.save_grid("field.csv", fields.grid(x, i, linkage, "x [m] \\ i [A]"))
        name = rng.choice(("flux_linkage", "inductance", "coenergy"))
        text = f"{{force: force.csv, {name}: field.csv, turns: 900}}"
    saved("field.csv", damaged(rng, Path("field.csv").read_text()))
    magnet(text)


def matlab_table(rng):
    content = {"x": fields.X[::4], "i": fields.CURRENT[::3]}
    content["s"] = {"force": fields.FORCE[::4, ::3], "flux": fields.LINKAGE[::4, ::3]}
    savemat(stream := io.BytesIO(), content)
    saved("field.mat", damaged_bytes(rng, stream.getvalue()))
    magnet("{file: field.mat, turns: 900}")


def contactor_file(rng):
    saved("c.yaml", damaged_yaml(rng, (FOLDER / "contactors" / "af370.yaml").read_text()))
    resolved(saved("s.yaml", "format: 1\ncontactor: c.yaml"))


def matlab(old, new):
    savemat(stream := io.BytesIO(), {"x": np.arange(3.0), "i": np.arange(3.0)})
    assert old in stream.getvalue()
    saved("field.mat", stream.getvalue().replace(old, new, 1))
    return magnet("{file: field.mat, turns: 1}")


def field(rows, keys=""):
    saved("field.csv", "x,i,force,coenergy\n" + "".join(f"{row}\n" for row in rows))
    return magnet(f"{{file: field.csv, turns: 1, {keys}}}")


def grids(text):
    saved("g.csv", text)
    return magnet("{force: g.csv, flux_linkage: g.csv, turns: 1}")


@pytest.mark.parametrize(
    ("reader", "count"), efforts({field_table: 60, matlab_table: 60, contactor_file: 8})
)
def test_damaged_input_is_read_or_refused(reader, count):
    check_read_or_refused(reader, count)


# What to call, with what, and the message.
FAULTS = {
    "grid of one row": (grids, ["0,1,2,3\n"], "g.csv:1: .* no values"),
    "MATLAB type": (matlab, [b"\x09\0\0\0\x18", b"\x63\0\0\0\x18"], "field.mat: .* unknown type"),
    "MATLAB complex flag": (matlab, [b"\x08\0\0\0\x06\0", b"\x08\0\0\0\x06\x08"], "lacks a part"),
    "huge co-energy": (
        field,
        [[f"{x},{i},1,1e308" for x in (0, 0.01, 0.02) for i in (1, 2)]],
        "too large",
    ),
    "column in superscript": (field, [["0,1,1,1"], "force: ²"], "unknown column"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_told(fault):
    read, arguments, message = FAULTS[fault]
    with pytest.raises(BadInputError, match=message):
        read(*arguments)


# The spellings of each column's unit, with their sizes in SI units.
UNITS = {
    "x": {"m": 1, "mm": 1e-3, "µm": 1e-6, "MM": 1e-3},
    "i": {"A": 1, "mA": 1e-3, "Amps": 1},
    "force": {"N": 1, "kN": 1e3, "mN": 1e-3, "meganewton": 1e6, "lbf": 4.4482216152605},
    "flux": {"Wb": 1, "mWb": 1e-3, "Vs": 1, "mVs": 1e-3},
}


def test_a_field_table_reads_back_in_any_units_and_order():
    for rng in seeded(15):
        chosen = {name: rng.choice(list(sizes)) for name, sizes in UNITS.items()}
        rows = fields.points() / [UNITS[name][unit] for name, unit in chosen.items()]
        headings = np.array([f"{name} [{unit}]" for name, unit in chosen.items()])
        down, across = (rng.sample(range(size), size) for size in rows.shape)
        Path("field.csv").write_text(
            "\n".join(
                ",".join(map(str, row)) for row in (headings[across], *rows[down][:, across])
            ),
            "utf-8",
        )
        found = magnet("{file: field.csv, turns: 900}")
        np.testing.assert_allclose(found.table.positions, fields.X, rtol=0, atol=1e-12)
        for read, known in zip(
            found.table[1:], (fields.NI, fields.FLUX, fields.FORCE), strict=True
        ):
            np.testing.assert_allclose(read, known, rtol=1e-12)
