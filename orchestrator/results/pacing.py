"""Judges and describes a paced run, and one on a bench."""

from collections.abc import Iterator
from typing import Any

from ..checks.expectations import Check
from ..checks.operations import Operation
from ..scenario.experiment import Experiment
from .display import formatted

Section = dict[str, Any]


def realtime_section(experiment: Experiment, timing: Section | None) -> Section | None:
    if timing is None:
        return None
    allowed = experiment.budget.overruns_allowed(timing["steps"])
    return {**timing, "overruns_allowed": allowed, "lateness_limit": experiment.budget.lateness}


def bench_section(experiment: Experiment, report: Section | None) -> Section | None:
    bench, card = experiment.bench, experiment.draft.card
    if bench is None:
        return None
    virtual = bench.virtual is not None
    return {
        "name": bench.name,
        "virtual": virtual,
        "card": card and card.source.text,
        **(report or {}),
    }


def overspent(realtime: Section | None) -> str | None:
    """Why the run does not count, if it was too late."""
    if realtime is None or realtime["lateness"] is None:
        return None
    if realtime["overruns"] > realtime["overruns_allowed"]:
        return (
            f"{realtime['overruns']} of {realtime['steps']} steps overran, the first at "
            f"{realtime['first_overrun_time']:.9g} s, and the budget is "
            f"{realtime['overruns_allowed']}. Use a longer step, or see `overrun_budget`"
        )
    lateness, limit = realtime["lateness"], realtime["lateness_limit"]
    if limit is not None and lateness["worst"] > limit:
        return (
            f"the loop was {formatted(lateness['worst'], 's')} late at "
            f"{lateness['worst_time']:.9g} s, and the limit is {formatted(limit, 's')} "
            "(see `lateness_limit`)"
        )
    return None


def undecided(checks: list[Check], operations: list[Operation]) -> str | None:
    """A card runs on while the loop stalls, so a time is only as sure as the loop was punctual."""
    for check in (c for c in checks if c["name"] in ("closing_time", "opening_time")):
        for operation in operations:
            value, stall = operation.get(check["name"]), operation.get("lateness", 0.0)
            limits = (limit for limit in (check["min"], check["max"]) if limit is not None)
            if value is not None and any(abs(value - limit) < stall for limit in limits):
                return (
                    f"{check['name']} cannot be judged: at {formatted(value, 's')} it is nearer to "
                    f"its limit than the {formatted(stall, 's')} by which the loop was late after "
                    f"the command at {operation['command_time']:.9g} s"
                )
    return None


def bench_notes(experiment: Experiment, section: Section | None) -> Iterator[str]:
    bench = experiment.bench
    if bench is None or section is None:
        return
    if section["virtual"]:
        card = f", with {section['card']} as its card" if section["card"] else ""
        yield f"VIRTUAL: these results come from a simulated device{card}, not from hardware."
    if bench.timing == "auto" and section.get("timing") == "software":
        yield "The device has no hardware-timed single point mode, so the host's clock timed it."
    if bench.duty.method == "auto" and section.get("duty_method") == "direction":
        yield "The device cannot gate a clocked counter, so the duty was counted up and down."
    if bench.watchdog is None:
        yield "The watchdog is off: if chil is killed, the card's supply stays on."
    if missed := section.get("missed_clocks"):
        yield f"{missed} clock edges were missed. The duty over each gap is its mean."
    for name, clip in section.get("clipped", {}).items():
        yield (
            f"{name} was clipped to {clip['min']:g} V to {clip['max']:g} V in {clip['steps']} "
            f"steps, from {clip['first_time']:.9g} s on. It would have reached "
            f"{clip['furthest']:.4g} V."
        )
    if section.get("made_safe_by") == "supervisor":
        yield "The worker was lost, so the device was opened again to write the safe values."
