"""Says of each failure when it happened and after what, and lists what happened in a run."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..checks.check import Check
from ..checks.findings import Findings, failed_among
from ..checks.firmware_use import WATCHDOG_RESETS
from ..checks.requirements import RequirementResult
from ..files.formatting import formatted
from ..master.messages import Change
from ..product.metrics import METRICS
from ..scenario.conditions.terms import COMPARISONS, Formula, Term
from ..scenario.experiment import Experiment
from ..scenario.system import Signal, is_fault

_MOST_FURTHER_SIGNALS = 48
CARD_POWERED = "card_powered"
# The metrics whose limit is a level of the signal that has this role.
_LEVELS = {"peak_current": "current", "hold_current": "current", "hold_force": "force"}


@dataclass(frozen=True)
class Failure:
    """A check or a requirement that failed."""

    sentence: str
    time: float | None
    # The stretch in which the limit applied, if that is not the whole run.
    window: tuple[float, float] | None
    # The signals that were judged, each with its limits.
    limits: dict[str, list[float]]


class Moment(NamedTuple):
    """One entry of a timeline. `kind` is event, fault, reset, command, log or failure."""

    time: float
    kind: str
    text: str


def report_signals(experiment: Experiment) -> list[Signal]:
    """The plotted signals, and then those that a failure or a reset could call for."""
    plotted = {s.name: s for signals in experiment.plots.values() for s in signals}
    signals = experiment.system.signals.values()
    further = (
        *(s for s in signals if s.variable.name in (WATCHDOG_RESETS, CARD_POWERED)),
        *(s for requirement in experiment.requirements for s in requirement.expect.signals),
        *(expected.signal for expected in experiment.expectations if expected.signal),
    )
    others = {s.name: s for s in further if s.name not in plotted}
    return [*plotted.values(), *list(others.values())[:_MOST_FURTHER_SIGNALS]]


def failures_of(findings: Findings) -> list[Failure]:
    found = (
        _of_check(one, findings) if isinstance(one, Check) else _of_requirement(one, findings)
        for one in failed_among(findings.checks, findings.requirements)
    )
    return [replace(one, sentence=_when(one.time, findings) + one.sentence) for one in found]


def _when(time: float | None, findings: Findings) -> str:
    if time is None:
        return ""
    (changes, unlisted), experiment = findings.applied, findings.experiment
    earlier = bisect_right(changes, time, key=lambda change: experiment.time(change.delay))
    if not earlier or (unlisted and earlier == len(changes)):
        return f"At {time:.6g} s, "
    change = changes[earlier - 1]
    span = round(time - experiment.time(change.delay), 12)
    lead = f"{formatted(span, 's')} after" if span else "just as"
    return f"At {time:.6g} s, {lead} {_in_words(change, experiment)}, "


def _in_words(change: Change, experiment: Experiment) -> str:
    variable = change.signal.variable
    value = formatted(change.value, variable.unit)
    if variable.type == "boolean":
        value = str(bool(change.value)).lower()
    if change.ramp:
        over = formatted(experiment.time(change.ramp), "s")
        return f"{change.signal.name} began a ramp of {over} to {value}"
    return f"{change.signal.name} was set to {value}"


def _of_check(check: Check, findings: Findings) -> Failure:
    limits = [limit for limit in (check.min, check.max) if limit is not None]
    time, window, subject = check.time, None, check.name
    operations = findings.operations if check.name in METRICS else []
    for operation, after in zip(operations, [*operations[1:], None], strict=False):
        if operation.command_time == check.time and check.name in operation.metrics:
            start, end = check.time, after.command_time if after else findings.simulated_time
            instant = operation.instant_of(check.name)
            if check.name in ("closing_time", "opening_time") and check.max is not None:
                window = start + (check.min or 0), start + check.max
            elif check.name.startswith("hold_") and instant is not None:
                window = instant, end
            time = instant if instant is not None else min(window[1] if window else end, end)
    roles = findings.experiment.roles
    if (role := roles.get(_LEVELS.get(check.name, ""))) is not None:
        subject, limits = role.signal.name, [(x - role.offset) / role.gain for x in limits]
    sentence = replace(check, time=None).sentence()
    if check.margin and check.unit not in ("", "1"):
        sentence += f": a miss by {formatted(-check.margin, check.unit)}"
    return Failure(sentence, time, window, {subject: limits})


def _of_requirement(result: RequirementResult, findings: Findings) -> Failure:
    experiment, window = findings.experiment, None
    requirement = next(one for one in experiment.requirements if one.id == result.id)
    if (edge := result.trigger_time) is not None:
        window = edge, edge + experiment.time(requirement.within + requirement.lasting)
    return Failure(result.sentence(), result.time, window, _limits_in(requirement.expect))


def _limits_in(formula: Formula) -> dict[str, list[float]]:
    """Finds where a signal, or its mean or extreme over a window, is compared with a number."""
    names = {signal.slot: signal.name for signal in formula.signals}
    limits: dict[str, list[float]] = {name: [] for name in names.values()}
    for term in formula.term.walk():
        is_level = term.operation in COMPARISONS and not term.number
        for sides in (term.operands, term.operands[::-1]) if is_level else ():
            match sides:
                case (
                    Term("signal", _, slot)
                    | Term("mean" | "min" | "max", (Term("signal", _, slot),)),
                    Term("constant", _, level),
                ):
                    limits[names[int(slot)]].append(level)
    return limits


def moments_of(findings: Findings) -> Iterator[Moment]:
    """All that was done to the system, and all that its firmware said. They are in no order."""
    experiment = findings.experiment
    at_start = (Change(0, signal, value) for signal, value in experiment.faults)
    given = (Change(0, s, v) for s, v in experiment.starts if is_fault(s) and isinstance(v, float))
    standing = (c for c in (*at_start, *given) if c.value != c.signal.variable.start)
    for change in (*standing, *findings.applied.changes):
        kind = "fault" if is_fault(change.signal) else "event"
        yield Moment(experiment.time(change.delay), kind, _in_words(change, experiment))
    yield from (
        Moment(o.command_time, "command", o.kind) for o in findings.operations if o.kind != "idle"
    )
    if record := findings.firmware.record:
        yield from (Moment(time, "log", text) for time, text in record.lines())
