"""The structures that Python and C share, and the check that compares them."""

import ctypes
from ctypes import c_double, c_int64

import pytest
from layouts import assert_same_layout

from contactor_hil.adapters.daq.assembly import cycle_headers
from contactor_hil.adapters.daq.ni.state import NiState
from contactor_hil.adapters.daq.runtime.cycle import Cycle
from contactor_hil.adapters.daq.virtual.building import virtual_sources
from contactor_hil.adapters.daq.virtual.wiring import Options, Outputs

_SOURCES = {
    "sample.h": "typedef struct { long long a, b; } Pair;\n"
    "typedef struct { double x; Pair pairs[2]; long long n; } Sample;"
}


def structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": list(fields.items())})


_PAIRS = structure(a=c_int64, b=c_int64) * 2


@pytest.mark.parametrize(
    ("mirror", "header"),
    [
        (Cycle, "daq_state.h"),
        (NiState, "device.h"),
        (Options, "virtual_device.h"),
        (Outputs, "virtual_device.h"),
    ],
)
def test_python_mirrors_the_c_structure(mirror, header):
    sources = {**cycle_headers("ni"), **virtual_sources()}
    assert_same_layout(mirror, mirror.__name__, sources, header)


def test_the_check_accepts_a_true_mirror():
    mirror = structure(x=c_double, pairs=_PAIRS, n=c_int64)
    assert_same_layout(mirror, "Sample", _SOURCES, "sample.h")


@pytest.mark.parametrize(
    ("mirror", "message"),
    [
        (structure(x=c_int64, pairs=_PAIRS, n=c_int64), r"Sample\.x has"),
        (structure(x=c_double, pairs=structure(b=c_int64, a=c_int64) * 2), r"pairs\[0\]\.b has"),
        (structure(x=c_double, pairs=_PAIRS), "48 bytes in C, but 40"),
    ],
)
def test_the_check_finds_a_wrong_type_a_swap_and_a_missing_field(mirror, message):
    with pytest.raises(AssertionError, match=message):
        assert_same_layout(mirror, "Sample", _SOURCES, "sample.h")
