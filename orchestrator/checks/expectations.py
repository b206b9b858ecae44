"""Judges a scenario's expectations."""

import math
from collections.abc import Mapping, Sequence

from ..master.layout import Extremes
from ..product.operations import Operation
from ..scenario.experiment import Experiment
from .check import Check, check_values
from .measures import Measured
from .metrics import check_metric


def judge_expectations(
    experiment: Experiment,
    operations: Sequence[Operation],
    measured: Mapping[str, Measured],
    extremes: Sequence[Extremes],
) -> list[Check]:
    checks, remaining = [], iter(extremes)
    for expectation in experiment.expectations:
        if expectation.name in measured:
            checks.append(measured[expectation.name].check(expectation))
            continue
        if expectation.signal is None:
            checks.append(check_metric(expectation, operations, experiment))
            continue
        found = next(remaining, None)
        seen = []
        if found and math.isfinite(found.lowest):
            seen = [(found.lowest, found.lowest_time), (found.highest, found.highest_time)]
        checks.append(check_values(expectation, seen, "the run did not start"))
    return checks
