"""Judges the expectations."""

import math
from typing import Any

from ..product.metrics import METRICS
from ..scenario.experiment import Experiment
from ..scenario.observation import Expectation
from .operations import Operation, missing_roles, samples_of

# name, value, unit, min, max, margin, time, passed, note: see docs/reference/results.md.
Check = dict[str, Any]


def judge(
    experiment: Experiment, operations: list[Operation], extremes: list[tuple[float, ...]]
) -> list[Check]:
    checks, remaining = [], iter(extremes)
    for expectation in experiment.expectations:
        if expectation.signal is None:
            checks.append(check_metric(expectation, operations, experiment))
        else:
            lowest, lowest_time, highest, highest_time = next(remaining, (math.inf,) * 4)
            seen = [(lowest, lowest_time), (highest, highest_time)] if math.isfinite(lowest) else []
            checks.append(check_values(expectation, seen, "the run did not start"))
    return checks


def check_metric(
    expectation: Expectation, operations: list[Operation], experiment: Experiment
) -> Check:
    name, metric = expectation.name, METRICS[expectation.name]
    samples = samples_of(name, operations, experiment)
    if missing := missing_roles(name, experiment):
        absence = f"no signal has the role {', '.join(missing)}"
    else:
        absence = metric.absence if samples else f"there was no {metric.operation} command"
    seen = [(operation[name], operation["command_time"]) for operation in samples]
    return check_values(expectation, seen, absence)


def check_values(expectation: Expectation, seen: list[Any], absence: str) -> Check:
    """Reports the value that has the least margin. `seen` holds values with their times."""
    low = -math.inf if expectation.min is None else expectation.min
    high = math.inf if expectation.max is None else expectation.max

    def margin(value: float | None) -> float:
        return -math.inf if value is None else min(value - low, high - value)

    value, time = min(seen, key=lambda pair: margin(pair[0]), default=(None, None))
    note = absence if value is None else ""
    failed = sum(1 for found, _ in seen if margin(found) < 0)
    if failed and len(seen) > 1 and expectation.signal is None:
        note = "; ".join(filter(None, (note, f"{failed} of {len(seen)} operations failed")))
    return {
        "name": expectation.name,
        "value": value,
        "unit": expectation.unit,
        "min": expectation.min,
        "max": expectation.max,
        "margin": None if value is None else margin(value),
        "time": time,
        "passed": margin(value) >= 0,
        "note": note,
    }
