"""Generated captures read back exactly, and damage never changes a value that it did not touch."""

import io
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow
import pytest
from capture_samples import FIRST, LAYOUTS, TIME
from damage import (
    WORDS,
    check_read_or_refused,
    damaged,
    damaged_bytes,
    damaged_text,
    damaged_xml,
    efforts,
    encoded,
    saved,
    seeded,
    zipped,
)
from nptdms import ChannelObject, TdmsWriter
from pyarrow import parquet
from scipy.io import savemat

from contactor_hil import BadInputError, convert
from contactor_hil.orchestrator.captures.reading import read_capture


def text_capture(rng):
    read_capture(saved("c.csv", damaged(rng, rng.choice(list(LAYOUTS.values())))))


@cache
def _binary_captures():
    with TdmsWriter("c.tdms") as writer:
        writer.write_segment([ChannelObject("g", "a", FIRST, {"wf_increment": 1e-3})])
    parquet.write_table(pyarrow.table({"time": TIME, "a [V]": FIRST}), "c.parquet")
    names = {"Aclass": ["Atrajectory", "1.1", "", "binNormal"], "name": ["Time", "r.i"]}
    info = np.array([[0, 1, 0, -1], [2, 2, 0, -1]], np.int32)
    savemat("c.mat", {**names, "dataInfo": info, "data_2": np.c_[TIME, FIRST]}, format="4")
    book = openpyxl.Workbook()
    for row in (("time", "a"), *zip(TIME, FIRST, strict=True)):
        book.active.append(row)
    book.save("c.xlsx")
    return [Path(f"c.{kind}").read_bytes() for kind in ("tdms", "parquet", "mat", "xlsx")]


def binary_capture(rng):
    read_capture(saved("c.bin", damaged_bytes(rng, rng.choice(_binary_captures()))))


def workbook(rng):
    with zipfile.ZipFile(io.BytesIO(_binary_captures()[-1])) as book:
        files = {name: book.read(name) for name in book.namelist()}
    name = rng.choice((*["xl/worksheets/sheet1.xml"] * 3, "xl/workbook.xml"))
    text = files[name].decode()
    files[name] = damaged_text(rng, text) if rng.random() < 0.5 else damaged_xml(rng, text)
    read_capture(
        saved(
            "c.xlsx", zipped({n: encoded(c) if isinstance(c, str) else c for n, c in files.items()})
        )
    )


@pytest.mark.parametrize(
    ("reader", "count"), efforts({text_capture: 150, binary_capture: 60, workbook: 60})
)
def test_damaged_input_is_read_or_refused(reader, count):
    check_read_or_refused(reader, count)


# Each spelling, with the plain unit and the power of ten that it stands for.
TIME_UNITS = {"s": 0, "ms": -3, "µs": -6, "US": -6, "Seconds": 0, "ns": -9}
UNITS = {
    **{"V": ("V", 0), "mV": ("V", -3), "KV": ("V", 3), "Volts": ("V", 0), "µA": ("A", -6)},
    **{"mN": ("N", -3), "kN": ("N", 3), "Ns": ("Ns", 0), "mm": ("m", -3), "°C": ("°C", 0)},
}


@dataclass
class Generated:
    """A table of known numbers, and one of the ways to save it as text."""

    units: list[str]
    rows: list[list[float]]
    head: list[str]
    body: list[str]
    encoding: str
    line_end: str

    def save(self):
        text = self.line_end.join((*self.head, *self.body, ""))
        return saved("c.csv", text.encode(self.encoding, "replace"))


def generated(rng, length):
    units = [rng.choice(list(TIME_UNITS)), *rng.choices(list(UNITS), k=rng.randint(1, 4))]
    names = ["time", *(f"probe{k}" for k in range(1, len(units)))]
    rows = [
        [k - 2.5, *(rng.uniform(-1, 1) * 10 ** rng.randint(-9, 9) for _ in units[1:])]
        for k in range(length)
    ]
    delimiter, mark = rng.choice((",.", ";,", ";.", "\t.", "\t,", " ."))
    form = rng.choice(("{} [{}]", "{} ({})", "{}[{}]", None))
    head = [map(form.format, names, units)] if form else [names, units]
    return Generated(
        units,
        rows,
        [*rng.choice(([], ["Bench 3", ""])), *map(delimiter.join, head)],
        [delimiter.join(map(repr, row)).replace(".", mark) for row in rows],
        rng.choice(("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        rng.choice(("\n", "\r\n")),
    )


def rows_of(capture):
    return np.column_stack([capture.channels[0].time, *(c.values for c in capture.channels)])


@pytest.mark.parametrize(
    ("count", "length"), [(100, 5), (2, 9000), pytest.param(30, 9000, marks=pytest.mark.thorough)]
)
def test_a_generated_table_reads_back_in_si_units(count, length):
    for rng in seeded(count):
        table = generated(rng, length)
        as_written = rows_of(read_capture(table.save()))
        assert as_written[:, 1:].tolist() == [row[1:] for row in table.rows]
        found = convert("c.csv", "clean.csv")
        plain, powers = zip(*(UNITS[unit] for unit in table.units[1:]), strict=True)
        assert tuple(channel["unit"] for channel in found["channels"]) == plain
        # The exact product, rounded once.
        gains = [Fraction(10) ** power for power in (TIME_UNITS[table.units[0]], *powers)]
        assert np.loadtxt("clean.csv", delimiter=",", skiprows=1).tolist() == [
            [float(Fraction(value) * gain) for value, gain in zip(row, gains, strict=True)]
            for row in table.rows
        ]


@pytest.mark.parametrize(
    ("count", "length"),
    [(300, 8), (4, 9000), pytest.param(3000, 8, marks=pytest.mark.thorough)],
)
def test_damage_to_one_row_is_refused_or_changes_no_other(count, length):
    accepted = 0
    for rng in seeded(count):
        table = generated(rng, length)
        intact, row = read_capture(table.save()), rng.randrange(length)
        line = table.body[row]
        at = rng.randrange(len(line))
        table.body[row] = line[:at] + rng.choice(("", "7", rng.choice(WORDS))) + line[at + 1 :]
        try:
            found = read_capture(table.save())
        except BadInputError:
            continue
        accepted += 1
        assert [(c.name, c.unit) for c in found.channels] == [
            (c.name, c.unit) for c in intact.channels
        ]
        before, after = rows_of(intact).tolist(), rows_of(found).tolist()
        assert after[:row] == before[:row]
        assert after[len(after) - (length - 1 - row) :] == before[row + 1 :]
    assert accepted >= count // 4


def save_as_tdms(time, values):
    about = {"wf_increment": time[1], "unit_string": "mV"}
    with TdmsWriter("c.bin") as writer:
        for part in np.split(values, 2):
            writer.write_segment([ChannelObject("g", "a", part, about)])


def save_as_parquet(time, values):
    table = pyarrow.table({"time": time, "a [mV]": values})
    parquet.write_table(table, "c.bin", compression="none", write_statistics=False)


def save_as_modelica_result(time, values):
    content = {
        "Aclass": ["Atrajectory", "1.1", "", "binNormal"],
        "name": ["Time", "a"],
        "description": ["Time [s]", "Level [mV]"],
        "dataInfo": np.array([[0, 1, 0, -1], [2, 2, 0, -1]], np.int32),
        "data_2": np.c_[time, values],
    }
    savemat("c.bin", content, appendmat=False, format="4")


@pytest.mark.parametrize("save", [save_as_tdms, save_as_parquet, save_as_modelica_result])
def test_a_binary_capture_keeps_every_value_that_damage_did_not_touch(save):
    for rng in seeded(20):
        time, values = np.arange(20) / 8, np.array([rng.gauss(0, 100) for _ in range(20)])
        save(time, values)
        data, hit = Path("c.bin").read_bytes(), rng.randrange(20)
        changed = data.replace(values[hit].tobytes(), np.float64(0.5).tobytes())
        values[hit] = 0.5
        expected = np.c_[time, values].tolist()
        whole = read_capture(saved("c.bin", changed))
        assert (whole.channels[0].unit, rows_of(whole).tolist()) == ("mV", expected)
        with suppress(BadInputError):
            cut = rows_of(read_capture(saved("c.bin", changed[: rng.randrange(len(data))])))
            assert cut.tolist() == expected[: len(cut)]
