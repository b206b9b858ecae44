"""Damaged bench files are either read or refused with a BadInputError."""

import pytest
from damage import check_read_or_refused, damaged_yaml, efforts, saved

from contactor_hil.orchestrator.controllers.bench_file import read_bench
from contactor_hil.orchestrator.files.shipped import FOLDER


def bench_file(rng):
    text = (FOLDER / "benches" / "x-series.yaml").read_text()
    text += "virtual: {product: usb, counter_start: 5, stalls: [{at: 1 s, for: 1 ms}]}\n"
    read_bench(str(saved("b.yaml", damaged_yaml(rng, text))))


@pytest.mark.parametrize(("reader", "count"), efforts({bench_file: 25}))
def test_damaged_input_is_read_or_refused(reader, count):
    check_read_or_refused(reader, count)
