"""Damaged sweeps and suites are either read or refused with a BadInputError."""

import pytest
from damage import check_read_or_refused, damaged_yaml, efforts
from readers import swept

from contactor_hil import BadInputError
from contactor_hil.orchestrator.files.shipped import FOLDER

SWEEP = """
format: 1
scenario: close-hold-open
grid: {voltage: {from: 100 V, to: 200 V, by: 50 V}, phase: {from: 0, to: 1, count: 3}}
random:
  count: 3
  seed: 1
  vary: {tilt: {tolerance: 3 deg}, mechanics.anchor_mass: {sigma: 1 %, mean: 1 kg}}
search: {ecc.supply_level: {from: 0, to: 1, resolution: 0.1}}
expect: {closing_time: {max: 60 ms}}
"""


def sweep_file(rng):
    swept(damaged_yaml(rng, SWEEP))


def suite_file(rng):
    swept(damaged_yaml(rng, (FOLDER / "suites" / "plc.yaml").read_text()), is_sweep=False)


@pytest.mark.parametrize(("reader", "count"), efforts({sweep_file: 8, suite_file: 8}))
def test_damaged_input_is_read_or_refused(reader, count):
    check_read_or_refused(reader, count)


def test_cycles_are_refused_for_a_word():
    with pytest.raises(BadInputError, match=r"w\.yaml:3: .* only a time"):
        swept("format: 1\ntest: chatter\nset: {criterion: 99 cycles}")
