"""What Python mirrors of the loop's C structures agrees with them, field by field."""

import ctypes

import pytest
from layouts import assert_same_layout

from contactor_hil.orchestrator.master.layout import PLAN_RECORDS, Shared
from contactor_hil.orchestrator.master.process import loop_sources

KINDS = {"q": ctypes.c_int64, "d": ctypes.c_double, "c": ctypes.c_char}


def structure(fields):
    return type("Record", (ctypes.Structure,), {"_fields_": list(fields)})


def record(codes):
    if "" in codes:
        return KINDS[codes[""]]
    return structure((name, KINDS[code]) for name, code in codes.items())


def test_the_shared_memory():
    assert_same_layout(Shared, "Shared", loop_sources(), "shared.h")


def test_the_records_of_a_plan():
    one_of_each = """
        #include "plan.h"
        #define MEMBER(Record, name) Record name;
        typedef struct { PLAN_SECTIONS(MEMBER) } Records;
    """
    sources = {**loop_sources(), "records.h": one_of_each}
    mirror = [(name, record(codes)) for name, codes in PLAN_RECORDS.items()]
    assert_same_layout(structure(mirror), "Records", sources, "records.h")
    with pytest.raises(AssertionError, match="components"):
        assert_same_layout(
            structure([mirror[1], mirror[0], *mirror[2:]]), "Records", sources, "records.h"
        )
