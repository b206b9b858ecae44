"""Damaged field tables and contactor files are either read or refused with a BadInputError."""

import io
from pathlib import Path

import field_samples as fields
import numpy as np
import pytest
from damage import check_read_or_refused, damaged, damaged_bytes, damaged_yaml, efforts, saved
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
