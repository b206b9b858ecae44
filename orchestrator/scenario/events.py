"""Events and conditions, in slots and ticks."""

import re
from dataclasses import dataclass
from fractions import Fraction
from operator import eq, ge, gt, le, lt, ne

from contactor_hil.fmus.errors import BadInputError, Place, located, shown

from ..files.quantities import reading, setting, ticks, truth
from ..files.text_files import plain
from .scenario import EventEntry
from .system import Signal, System
from .wiring import Drivers

# In the order of `Comparison` in plan.h.
COMPARISONS = {"<": lt, "<=": le, ">": gt, ">=": ge, "==": eq, "!=": ne}
# It comes after them there, and only the Python API uses it.
OUTSIDE = "outside"
_OPERATOR = re.compile(r"(<=|>=|==|!=|<|>)")


@dataclass(frozen=True)
class Condition:
    """A comparison of a signal with a threshold. `upper` is only for `OUTSIDE`."""

    signal: Signal
    comparison: str
    threshold: float
    upper: float = 0.0

    def holds(self, value: float) -> bool:
        if self.comparison == OUTSIDE:
            return not self.threshold <= value <= self.upper
        return bool(COMPARISONS[self.comparison](value, self.threshold))


@dataclass(frozen=True)
class Event:
    """Values to set at a time, or after the rising edge of a condition."""

    place: Place
    when: Condition | None
    # In ticks. The delay counts from the start of the run, or from the condition's edge.
    delay: int
    period: int
    duration: int
    ramp: int
    repeats: bool
    actions: list[tuple[Signal, float]]
    # The run is invalid unless it fires.
    is_required: bool


def resolve_condition(text: str, system: System) -> Condition:
    text = plain(text)
    parts = [part.strip() for part in _OPERATOR.split(text)]
    if len(parts) == 3:
        signal = system.numeric_signal(parts[0])
        with located(None, signal.name):
            return Condition(signal, parts[1], reading(parts[2], signal.variable))
    name = text.removeprefix("not ").strip()
    if name not in system.signals and (len(parts) > 1 or re.search(r"[\s=]", name)):
        raise BadInputError(
            f"{shown(text)} is not a condition. Write `signal`, `not signal` or "
            f"`signal OP value`, where OP is one of {' '.join(COMPARISONS)}"
        )
    signal = system.numeric_signal(name)
    if signal.variable.type == "real":
        raise BadInputError(f"{name} is a real number, so compare it, as in `{name} > 0`")
    return Condition(signal, "!=" if name == text else "==", 0.0)


def resolve_event(entry: EventEntry, system: System, drivers: Drivers, step: Fraction) -> Event:
    options = entry.options

    def span(key: str, least: int) -> int:
        if key not in options:
            return 0
        with located(options[key].place, key):
            return ticks(options[key].value, step, least)

    def flag(key: str) -> bool:
        if key not in options:
            return False
        with located(options[key].place, key):
            return truth(options[key].value)

    when = None
    if "when" in options:
        with located(options["when"].place):
            when = resolve_condition(options["when"].value, system)
    period, duration, ramp = span("every", 1), span("for", 1), span("over", 0)
    if duration and ramp > duration:
        raise BadInputError("the ramp (`over`) lasts longer than the event (`for`)")
    if period and duration >= period:
        raise BadInputError("`for` must be shorter than `every`, or the value never returns")
    actions = []
    for name, value in entry.settings.items():
        with located(value.place):
            signal = system.numeric_signal(name)
            drivers.check_writable(signal, while_running=True)
            if ramp and signal.variable.type != "real":
                raise BadInputError(f"{name} is {signal.variable.type}, so it cannot ramp (`over`)")
        with located(value.place, name):
            actions.append((signal, setting(value.value, signal.variable)))
    delay = span("after" if when else "at", 0)
    return Event(
        entry.place, when, delay, period, duration, ramp, flag("repeat"), actions, flag("required")
    )
