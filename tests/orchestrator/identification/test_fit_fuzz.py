"""Damaged fit files are either read or refused with a BadInputError."""

import pytest
from capture_samples import LAYOUTS
from damage import check_read_or_refused, damaged_yaml, efforts, saved

from contactor_hil.orchestrator.identification.fit_file import read_fit

FIT = """
format: 1
scenario: close-hold-open
set: {ecc.supply_voltage: 110 V}
map: {electromagnet.current: CH1 * 2 A/V}
captures: [a.csv, {file: a.csv, role: check, set: {ecc.supply_phase: 1}}]
parameters: {electromagnet.coil_resistance: {start: 12, min: 10 Ohm, max: 18 Ohm}}
per_capture: {ecc.supply_voltage: {}}
tolerance: {electromagnet.current: 5 %, time: 1 ms, outliers: 1 %}
"""


def fit_file(rng):
    saved("a.csv", LAYOUTS["Keysight"])
    read_fit(saved("f.yaml", damaged_yaml(rng, FIT)))


@pytest.mark.parametrize(("reader", "count"), efforts({fit_file: 8}))
def test_damaged_input_is_read_or_refused(reader, count):
    check_read_or_refused(reader, count)
