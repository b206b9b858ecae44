"""From the loop's raw sums to each operation's metrics, and the worst of them."""

import math
from typing import Any

from ..master.layout import OPERATION_KINDS
from ..product.metrics import METRICS
from ..scenario.experiment import Experiment

# `kind`, `command_time`, and its metrics by name.
Operation = dict[str, Any]


def missing_roles(metric: str, experiment: Experiment) -> list[str]:
    return [role for role in ("command", *METRICS[metric].roles) if role not in experiment.roles]


def list_operations(raw: list[dict[str, float]], experiment: Experiment) -> list[Operation]:
    measurable = {name for name in METRICS if not missing_roles(name, experiment)}
    operations = []
    for sums in raw:
        kind = OPERATION_KINDS[int(sums["kind"])]
        held = sums["hold_duration"] or math.nan
        values = {
            **sums,
            "hold_current": sums["hold_charge"] / held,
            "hold_power": sums["hold_energy"] / held,
        }
        names = [name for name, metric in METRICS.items() if metric.operation == kind]
        if kind == "idle":
            # The time before the first command matters only if the contacts closed in it.
            if not sums["reclosings"]:
                continue
            names = ["reclosings"]
        operation: Operation = {"kind": kind, "command_time": sums["command_time"]}
        for name in names:
            known = name in measurable and not math.isnan(values[name])
            operation[name] = _tidy(values[name], METRICS[name].unit) if known else None
        if experiment.bench:
            operation["lateness"] = sums["lateness"]
        operations.append(operation)
    return operations


def _tidy(value: float, unit: str) -> float:
    # Rounding keeps a difference of two times from missing an exact limit by 1e-17 s.
    return int(value) if unit == "1" else round(value, 12) if unit == "s" else value


def samples_of(name: str, operations: list[Operation], experiment: Experiment) -> list[Operation]:
    """The operations that have this metric. Without any, nothing has closed again."""
    found = [operation for operation in operations if name in operation]
    if not found and name == "reclosings":
        return [] if missing_roles(name, experiment) else [{name: 0, "command_time": None}]
    return found


def worst_metrics(operations: list[Operation], experiment: Experiment) -> dict[str, float | None]:
    """An operation without a value is the worst of all."""
    worst: dict[str, float | None] = {}
    for name, metric in METRICS.items():
        values = [operation[name] for operation in samples_of(name, operations, experiment)]
        choose = min if metric.worst == "lowest" else max
        worst[name] = choose(values) if values and None not in values else None
    return worst
