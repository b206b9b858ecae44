"""Holds a run against captures: errors in each phase, event times, and a tolerance band."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place, located, unknown
from contactor_hil.fmus.variables import FmuVariable

from ..data.capture import Capture
from ..results.result import Result
from ..scenario.channel_map import Mapped, converted, map_channels, named_channels
from ..scenario.document import Text
from ..scenario.quantities import plain_variable, quantity
from .phases import event_times, phases_of
from .traces import Trace, best_shift

DEFAULT_SHARE, DEFAULT_TIME, DEFAULT_OUTLIERS = 0.05, 1e-3, 0.01
_ERRORS = ("rms", "mean", "largest")


@dataclass
class Band:
    """A sample is inside if the run comes within `heights` of it, within `time` of it."""

    # By signal. Each is a size, or a percentage of the signal's range in the run.
    heights: Mapping[str, Text] = field(default_factory=dict)
    time: float = DEFAULT_TIME
    outliers: float = DEFAULT_OUTLIERS

    def height(self, name: str, model: Trace, unit: str) -> float:
        if (text := self.heights.get(name) or self.heights.get("*")) is None:
            return DEFAULT_SHARE * model.span
        with located(text.place, name):
            if text.value.endswith("%"):
                return abs(float(quantity(text.value, "", None))) * model.span
            return abs(float(quantity(text.value, unit, units.parse(unit), difference=True)))

    def around(self, name: str, model: Trace, unit: str) -> tuple[Trace, Trace]:
        size = 2 * min(round(self.time / (model.interval or 1)), len(model.time)) + 1
        height = self.height(name, model, unit)
        low, high = (
            f(model.values, size, mode="nearest") for f in (minimum_filter1d, maximum_filter1d)
        )
        return Trace(model.time, low - height), Trace(model.time, high + height)


@dataclass
class Overlay:
    """A capture's signals, with their times shifted to the run's."""

    name: str
    shift: float
    traces: dict[str, Trace]


def variables_of(run: Result) -> dict[str, FmuVariable]:
    return {
        name: plain_variable(name, run.summary["units"][name])
        for name in run.signals
        if name != "time"
    }


def traces_in(
    capture: Capture, formulas: Mapping[str, Text], variables: Mapping[str, FmuVariable]
) -> dict[str, Trace]:
    """Without formulas, the channels that are named as signals."""
    for name, formula in formulas.items():
        if name not in variables:
            raise BadInputError(unknown("recorded signal", name, variables), formula.place)
    found = map_channels(capture, formulas, variables)
    with located(Place(capture.file)):
        if not formulas:
            named = [
                (name, c) for name, c in named_channels(capture, variables) if name in variables
            ]
            found = [Mapped(name, c, converted(c, variables[name])) for name, c in named]
        if not found:
            channels = ", ".join(channel.name for channel in capture.channels[:12])
            raise BadInputError(
                f"none of its channels is named as a signal: {channels}. Map them, as in "
                f"'electromagnet.current={capture.channels[0].name} * 10 A/V'"
            )
        for entry in found:
            if np.count_nonzero(~np.isnan(entry.values)) < 2 or not np.ptp(entry.channel.time):
                raise BadInputError(f"{entry.channel.name} has fewer than two samples")
    return {entry.name: Trace(entry.channel.time, entry.values) for entry in found}


def overlaid(run: Result, name: str, traces: dict[str, Trace], shift: float | None) -> Overlay:
    if shift is None:
        with located(Place(name)):
            shift = best_shift(
                [(model_trace(run, signal), trace) for signal, trace in traces.items()]
            )
    return Overlay(name, shift, {s: Trace(t.time + shift, t.values) for s, t in traces.items()})


def model_trace(run: Result, signal: str) -> Trace:
    return Trace(run.signals["time"], run.signals[signal])


def validate(run: Result, overlay: Overlay, band: Band) -> dict[str, Any]:
    """Errors are the capture less the run."""
    phases, errors, events, notes = phases_of(run), [], [], []
    for signal, captured in overlay.traces.items():
        model, unit = model_trace(run, signal), run.summary["units"][signal]
        slack = model.interval / 2
        judged = (captured.time >= model.time[0] - slack) & (
            captured.time <= model.time[-1] + slack
        )
        if (share := judged.mean()) < 0.9:
            notes.append(
                f"{overlay.name}: {1 - share:.0%} of {signal} lies outside the run, and is not "
                "judged."
            )
        if gaps := int(np.isnan(captured.values[judged]).sum()):
            notes.append(f"{overlay.name}: {gaps} samples of {signal} are over range or missing.")
        judged &= ~np.isnan(captured.values)
        if not judged.any():
            raise BadInputError(
                f"with a shift of {overlay.shift:g} s, none of {signal} lies within the run",
                Place(overlay.name),
            )
        time, values = captured.time[judged], captured.values[judged]
        low, high = band.around(signal, model, unit)
        error = values - np.interp(time, model.time, model.values)
        outside = (values < np.interp(time, low.time, low.values)) | (
            values > np.interp(time, high.time, high.values)
        )
        for name in dict.fromkeys(phase.name for phase in phases):
            spans = [(time >= p.start) & (time < p.end) for p in phases if p.name == name]
            if (within := np.any(spans, axis=0)).any():
                found = _errors(time[within], error[within], outside[within], band)
                errors.append({"signal": signal, "unit": unit, "phase": name, **found})
        for phase in phases:
            for event, simulated, measured in event_times(model, captured, phase):
                difference = None if measured is None else measured - simulated
                events.append(
                    {
                        "signal": signal,
                        "phase": phase.name,
                        "event": event,
                        "time": simulated,
                        "difference": difference,
                    }
                )
    passed = all(row["passed"] for row in errors)
    return {
        "name": overlay.name,
        "shift": overlay.shift,
        "passed": passed,
        "errors": errors,
        "events": events,
        "notes": notes,
    }


def _errors(time: Any, error: Any, outside: Any, band: Band) -> dict[str, Any]:
    worst = np.abs(error).argmax()
    return {
        "samples": len(error),
        "rms": float(np.sqrt(np.mean(error**2))),
        "mean": float(error.mean()),
        "largest": float(abs(error[worst])),
        "largest_time": float(time[worst]),
        "outside": float(outside.mean()),
        "passed": bool(outside.mean() <= band.outliers),
    }


def over_all(captures: list[dict[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """The mean of each figure over the captures, and as `_spread` its standard deviation."""

    def pooled(kind: str, keys: tuple[str, ...], figures: tuple[str, ...]) -> list[dict[str, Any]]:
        groups: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
        for row in (row for capture in captures for row in capture[kind]):
            groups.setdefault(tuple(row[key] for key in keys), []).append(row)
        rows = []
        for key, members in groups.items():
            row = {**dict(zip(keys, key, strict=True)), "captures": len(members)}
            row["failed"] = sum(
                not member.get("passed", member.get("difference") is not None) for member in members
            )
            for figure in figures:
                values = [member[figure] for member in members if member[figure] is not None]
                row[figure] = float(np.mean(values)) if values else None
                row[f"{figure}_spread"] = float(np.std(values, ddof=1)) if len(values) > 1 else None
            rows.append(row)
        return rows

    return {
        "errors": pooled("errors", ("signal", "unit", "phase"), (*_ERRORS, "outside")),
        "events": pooled("events", ("signal", "phase", "event", "time"), ("difference",)),
    }
