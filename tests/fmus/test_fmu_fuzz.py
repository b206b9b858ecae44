"""Damaged model descriptions and archives are either read or refused with a BadInputError."""

import shutil
import zipfile
from contextlib import suppress

import pytest
from damage import (
    check_read_or_refused,
    damaged_bytes,
    damaged_xml,
    efforts,
    encoded,
    saved,
    seeded,
    value,
    zipped,
)
from fmi_samples import FMI2, FMI3
from readers import described

from contactor_hil import BadInputError
from contactor_hil.fmus import archive, cache, units
from contactor_hil.orchestrator.files import quantities


def model_description(rng):
    for variable in described(damaged_xml(rng, rng.choice((FMI2, FMI3)))).variables.values():
        variable.typed(variable.start)
        with suppress(BadInputError):
            quantities.setting("1 m", variable)


def zip_archive(rng):
    method = rng.choice(
        (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
    )
    name = encoded(value(rng, "a/b.txt")).decode() if rng.random() < 0.3 else "a/é.txt"
    data = zipped({"a/": "", name: "text" * 9}, method)
    shutil.rmtree(
        archive.unpacked(saved("a.fmu", damaged_bytes(rng, data) if "é." in name else data))
    )


def unpacked(data):
    return archive.unpacked(saved("a.fmu", data))


def garbled(method):
    data = zipped({"a": "text" * 99}, method)
    return data[:42] + b"\xff" * 8 + data[50:]


def converted(factor):
    variable = described(FMI2.replace('"0.1" offset', f'"{factor}" offset')).variables["x"]
    return quantities.setting("1 m", variable)


@pytest.mark.parametrize(("reader", "count"), efforts({model_description: 150, zip_archive: 150}))
def test_damaged_input_is_read_or_refused(reader, count):
    check_read_or_refused(reader, count)


# What to call, with what, and the message.
FAULTS = {
    "unit of size zero": (units.parse, ["ym9*ym9"], "too large or too small"),
    "variable without a type": (
        described,
        [FMI2.replace('<Integer start="1" max="3"/>', "")],
        "n has no type",
    ),
    "long reference": (described, [FMI2.replace('ence="2"', f'ence="{2**70}"')], "32 bits"),
    "long item": (described, [FMI2.replace('value="1"', f'value="{10**400}"')], "64 bits"),
    "endless unit": (converted, ["inf"], "no definition"),
    "tiny unit": (converted, ["1e-320"], "units differ by more"),
    "bzip2": (unpacked, [garbled(zipfile.ZIP_BZIP2)], "not a readable zip"),
    "LZMA": (unpacked, [garbled(zipfile.ZIP_LZMA)], "not a readable zip"),
    "name not in UTF-8": (
        unpacked,
        [zipped({"é": ""}).replace("é".encode(), b"\xff\xff")],
        "not a readable zip",
    ),
    "long name": (unpacked, [zipped({"a" * 300: ""})], "not a readable zip"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_is_told(fault):
    read, arguments, message = FAULTS[fault]
    with pytest.raises(BadInputError, match=message):
        read(*arguments)


def test_an_integer_that_starts_at_infinity_has_no_start():
    assert described(FMI2.replace('start="1" max', 'start="inf" max')).variables["n"].start is None


def test_an_empty_array_has_no_elements_however_long_its_other_side():
    empty = f'<Dimension start="0"/><Dimension start="{10**18}"/><Alias'
    assert "y[1]" not in described(FMI3.replace('<Dimension start="2"/><Alias', empty)).variables


def test_a_damaged_archive_is_refused_or_unpacks_unchanged_content():
    accepted = 0
    for rng in seeded(100):
        content = rng.randbytes(200)
        data = zipped({"a": content}, rng.choice((zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)))
        with suppress(BadInputError):
            folder = unpacked(damaged_bytes(rng, data))
            found = cache.read_files(folder)
            shutil.rmtree(folder)
            assert list(found.values()) in ([content], [])
            accepted += len(found)
    assert accepted
