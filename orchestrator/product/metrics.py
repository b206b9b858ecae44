"""The roles that a system gives its signals, and the metrics that are measured from them."""

from typing import Literal, NamedTuple

from contactor_hil.fmus.variables import FmuVariable

HOLDING = "holding"
# The signals that operations.c computes, beside those of the components.
OBSERVED = (
    FmuVariable(
        HOLDING, 0, "boolean", "Boolean", "output", "discrete", "the contactor is in its hold phase"
    ),
)

# With their units. None is a flag or a count.
MEASURED_ROLES: dict[str, str | None] = {
    "command": None,
    "contacts": None,
    "position": "m",
    "current": "A",
    "force": "N",
    "power": "W",
    "load": "N",
    "touch_count": None,
    "first_touch_time": "s",
    "last_touch_time": "s",
    "separation_time": "s",
    "impact_time": "s",
    "impact_speed": "m/s",
}
# While the parameter in the role `plc_control` is true, `plc_command` is the command.
ROLES: dict[str, str | None] = {**MEASURED_ROLES, "plc_command": None, "plc_control": None}

CONTACT_LATCHES = ("touch_count", "first_touch_time", "last_touch_time", "separation_time")
IMPACT_LATCHES = ("impact_time", "impact_speed")


class Metric(NamedTuple):
    """A number that each close operation, or each open operation, has."""

    unit: str
    operation: Literal["close", "open"]
    roles: tuple[str, ...]
    # Why an operation may have no value.
    absence: str
    worst: Literal["highest", "lowest"] = "highest"


_NO_TOUCH = "the contacts did not go from open to closed"
_NO_HOLD = "no hold phase was reached"
_HOLD = ("contacts", "current")

METRICS = {
    "closing_time": Metric("s", "close", ("contacts",), _NO_TOUCH),
    "opening_time": Metric(
        "s", "open", ("contacts",), "the contacts did not go from closed to open"
    ),
    "bounce_count": Metric("1", "close", ("contacts",), _NO_TOUCH),
    "bounce_duration": Metric("s", "close", ("contacts",), _NO_TOUCH),
    "impact_speed": Metric("m/s", "close", ("position",), "the anchor did not reach the core"),
    "peak_current": Metric("A", "close", ("current",), ""),
    "pull_in_energy": Metric("J", "close", (*_HOLD, "power"), _NO_HOLD),
    "hold_current": Metric("A", "close", _HOLD, _NO_HOLD),
    "hold_power": Metric("W", "close", (*_HOLD, "power"), _NO_HOLD),
    "hold_force": Metric("N", "close", (*_HOLD, "force"), _NO_HOLD, "lowest"),
    "hold_force_margin": Metric("N", "close", (*_HOLD, "force", "load"), _NO_HOLD, "lowest"),
    "unintended_openings": Metric("1", "close", ("contacts",), "the contacts never closed"),
    "reclosings": Metric("1", "open", ("contacts",), ""),
}
METRIC_UNITS = {name: metric.unit for name, metric in METRICS.items()}
