"""Generated captures read back exactly, and damage never changes a value that it did not touch."""

import io
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow
import pytest
from capture_samples import FIRST, LAYOUTS, TIME
from damage import (
    check_read_or_refused,
    damaged,
    damaged_bytes,
    damaged_text,
    damaged_xml,
    efforts,
    encoded,
    saved,
    zipped,
)
from nptdms import ChannelObject, TdmsWriter
from pyarrow import parquet
from scipy.io import savemat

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
