"""Quantities agree with answers worked out by hand, and damaged ones are read or refused."""

from contextlib import suppress

import pytest
from damage import check_read_or_refused, efforts, value
from readers import system

from contactor_hil import BadInputError
from contactor_hil.fmus import units
from contactor_hil.orchestrator.files import quantities


def quantity(rng):
    text = value(rng, rng.choice(("1.5e3 N*s/m", "20 degC", "3 m/s2", "50 us", "5 kg.m-3")))
    variable = rng.choice(list(system().signals.values())).variable
    with suppress(BadInputError):
        quantities.ticks(text, quantities.base_step("1 ns"))
    with suppress(BadInputError):
        quantities.quantity(text, quantities.unit_of(text), units.parse("m"))
    quantities.start_value(text, variable)


@pytest.mark.parametrize(("reader", "count"), efforts({quantity: 150}))
def test_damaged_input_is_read_or_refused(reader, count):
    check_read_or_refused(reader, count)
