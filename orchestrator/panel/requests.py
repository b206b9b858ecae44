"""What the page can ask for. Each request is checked here, whatever the page has checked."""

import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from contactor_hil.fmus.errors import BadInputError, Place, shown

from ..captures.capture import Capture
from ..captures.channel_map import map_channels, named_channels
from ..captures.reading import read_capture
from ..files.csv_text import csv_header, csv_rows
from ..files.document import Text
from ..files.quantities import plain_variable, reading, signed_seconds, unit_of
from ..product.metrics import METRIC_UNITS
from ..product.ratings import USUAL_RATED
from ..results.summary import Json
from ..scenario.faults import MODEL_FAULTS, fault_variable, faults_for
from ..scenario.scenario import Scenario
from ..scenario.system import Signal
from .history import peaks
from .live_run import BODIES, LiveRun

T = TypeVar("T")

MOST_TRACES, MOST_CONTROLS, MOST_COLUMNS = 24, 100, 4000
_MOST_FAULTY_INPUTS = 200
_ROWS_AT_ONCE = 2000


def member(request: Json, name: str, kind: type[T]) -> T:
    value: Any = request.get(name)
    if kind is float and type(value) is int and abs(value) < 2**53:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        raise BadInputError(f"`{name}` must be of the type {kind.__name__}, not {shown(value)}")
    return value


def names_in(request: Json, key: str, most: int) -> list[str]:
    names = member(request, key, list)
    if len(names) > most or not all(isinstance(name, str) for name in names):
        raise BadInputError(f"`{key}` takes up to {most} names")
    return names


def _amount(request: Json, name: str, unit: str) -> str:
    """Return a quantity from a request. A bare number gets the unit that the page shows."""
    text = member(request, name, str).strip()
    return text if unit_of(text) else f"{text} {unit}"


def _described(signal: Signal, start: float | str | None = None) -> Json:
    variable = signal.variable if start is None else replace(signal.variable, start=start)
    keys = ("type", "unit", "min", "max", "description", "items", "start")
    return {"name": signal.name, **{key: getattr(variable, key) for key in keys}}


def _ratings(scenario: Scenario) -> Json:
    """Return those of the contactor's ratings by which the page scales its controls."""

    def limit(name: str, unit: str) -> float:
        text = scenario.named_values().fill(Text(f"${name}", scenario.place))
        return reading(text.value, plain_variable(name, unit))

    return {
        "rated": scenario.ratings.rated or USUAL_RATED,
        "max_current": limit("max_current", "A"),
        "dip_withstand": limit("dip_withstand", "s"),
    }


class Requests:
    """Answers the page. Each public method takes a request's JSON and returns the answer's."""

    def __init__(self, live: LiveRun) -> None:
        self.live = live
        self._capture: Capture | None = None

    def about(self, _: Json) -> Json:
        experiment = self.live.experiment
        system, bench = experiment.system, experiment.bench
        settable = [
            s
            for s in system.signals.values()
            if s.variable.is_tunable and s.variable.type != "string" and s not in experiment.drivers
        ]
        faults = [
            Signal(
                f"{s.name}.{kind}", 0, fault_variable(s.variable, kind, float(experiment.step)), 0
            )
            for s in system.inputs[:_MOST_FAULTY_INPUTS]
            for kind in faults_for(s.variable)
        ]
        roles = {role: found.signal.name for role, found in experiment.roles.items()}
        owner = roles.get("position", "").partition(".")[0]
        bodies = {
            body: name for body in BODIES if (name := f"{owner}.{body}") in self.live.history.names
        }
        return {
            "name": experiment.scenario.name,
            "target": [f"{c.name}: {c.source.text}" for c in system.components],
            "bench": bench and {"name": bench.name, "virtual": bench.virtual is not None},
            "step": float(experiment.step),
            "history": self.live.history.length * float(experiment.step),
            "signals": [_described(signal) for signal in self.live.shown],
            "controls": [
                _described(s, experiment.start_of(s.name))
                for s in settable
                if s.name not in MODEL_FAULTS
            ],
            "faults": [
                _described(s) for s in (*(s for s in settable if s.name in MODEL_FAULTS), *faults)
            ],
            "plots": {
                title: [s.name for s in signals] for title, signals in experiment.plots.items()
            },
            "roles": roles,
            "ignores_plc": experiment.start_of(roles.get("plc_control", "")) == 0,
            **_ratings(experiment.scenario),
            "bodies": bodies,
            "stroke": experiment.start_of(f"{owner}.roof_position"),
            "units": METRIC_UNITS,
            "measures": {one.name: one.variable.unit for one in experiment.measures},
        }

    def set(self, request: Json) -> Json:
        self.live.set(member(request, "name", str), member(request, "value", str))
        return {"tick": self.live.tick}

    def dip(self, request: Json) -> Json:
        level = _amount(request, "level", "%")
        signal = self.live.experiment.role("supply_level")
        if not 0 <= reading(level, signal.variable) <= 1:
            raise BadInputError(f"a dip goes to between 0 and 100 %, not to {shown(level)}")
        self.live.set(signal.name, level, _amount(request, "duration", "ms"))
        return {}

    def repeat(self, request: Json) -> Json:
        self.live.repeat(_amount(request, "on", "ms"), _amount(request, "off", "ms"))
        return {}

    def stop(self, _: Json) -> Json:
        self.live.stop()
        return {"reason": self.live.reason, "made_safe": self.live.is_made_safe}

    def unsaved(self, _: Json) -> Json:
        return {"unsaved": self.live.has_unsaved}

    def start(self, _: Json) -> Json:
        if self.live.is_running:
            raise BadInputError("it is running already")
        self.live.start()
        return {}

    def closing(self, _: Json) -> Json:
        if self.live.closing is None:
            raise BadInputError("the contactor has not closed yet")
        return self.live.closing

    def frame(self, request: Json) -> Json:
        live = self.live
        controls = {name: live.read(name) for name in names_in(request, "controls", MOST_CONTROLS)}
        return {
            **live.status,
            "generation": live.generation,
            "running": live.is_running,
            "reason": live.reason,
            "made_safe": live.is_made_safe,
            "faults": [{**_described(s), "value": value} for s, value in live.active_faults()],
            "tick": live.history.end,
            "repeats": live.sequence is not None,
            "has_closed": live.closing is not None,
            "controls": controls,
            "now": live.history.newest(),
            "scope": self._scope(member(request, "scope", dict)) if "scope" in request else None,
        }

    def _span(self, request: Json) -> tuple[int, int]:
        """Return the length of the scope's window and of one of its columns, in ticks."""
        history = self.live.history
        length = min(
            max(round(min(member(request, "window", float), 1e6) / history.step), 2), history.length
        )
        columns = min(max(member(request, "columns", int), 10), MOST_COLUMNS)
        return length, -(-length // columns)

    def _scope(self, request: Json) -> Json | None:
        """Return the scope's window: the newest, one from a given tick, or one around a trigger."""
        history, (length, bucket) = self.live.history, self._span(request)
        trigger = None
        if "first" in request:
            first = min(max(member(request, "first", int), -length), history.end)
        elif "trigger" in request:
            about = member(request, "trigger", dict)
            before = round(min(max(member(about, "before", float), 0.0), 1.0) * length)
            if (trigger := self._trigger(about, history.end - length + before + 1)) is None:
                return None
            first = trigger - before
        else:
            # Columns keep their ticks as they roll by, so that they do not flicker.
            first = -(-(history.end - length) // bucket) * bucket
        names = names_in(request, "signals", MOST_TRACES)
        lows, highs = peaks(history.read(names, first, first + length), bucket)
        traces = {name: [low, high] for name, low, high in zip(names, lows, highs, strict=True)}
        return {
            "first": first,
            "length": length,
            "bucket": bucket,
            "trigger": trigger,
            "traces": traces,
        }

    def _trigger(self, about: Json, end: int) -> int | None:
        name = member(about, "signal", str)
        variable = self.live.experiment.system.numeric_signal(name).variable
        level = reading(member(about, "level", str), replace(variable, type="real"))
        after = min(max(member(about, "after", int), 0), 2**62)
        found = self.live.history.crossings(name, level, member(about, "rising", bool), after, end)
        return int(found[0]) if found.size else None

    def take_capture(self, content: bytes) -> Json:
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder, "capture")).write_bytes(content)
            try:
                self._capture = replace(read_capture(file), file="the capture")
            except BadInputError as error:
                raise BadInputError(str(error).replace(str(file), "the capture")) from None
        channels = [channel.name for channel in self._capture.channels]
        named = named_channels(self._capture, self.live.experiment.system.signals)
        return {
            "layout": self._capture.layout,
            "channels": channels,
            "signals": [signal for signal, _ in named],
        }

    def overlay(self, request: Json) -> Json:
        """Return the capture's samples over a window. Its shift counts from the tick `origin`."""
        from ..identification.traces import Trace, best_shift

        if self._capture is None:
            raise BadInputError("choose a capture file first")
        history, name, (length, bucket) = (
            self.live.history,
            member(request, "signal", str),
            self._span(request),
        )
        variable = self.live.experiment.system.numeric_signal(name).variable
        formula = Text(member(request, "formula", str), Place("overlay"))
        (mapped,) = map_channels(self._capture, {name: formula}, {name: variable})
        first, origin = (
            min(max(member(request, key, int), -length), history.end) for key in ("first", "origin")
        )
        time = (np.arange(first, first + length + bucket) - origin) * history.step
        captured = Trace(mapped.channel.time, mapped.values)
        if member(request, "shift", str):
            shift = signed_seconds(_amount(request, "shift", "ms"))
        else:
            (own,) = history.read([name], first, first + length)
            if np.count_nonzero(held := ~np.isnan(own)) < 8 or np.isnan(mapped.values).all():
                raise BadInputError("there is nothing to align the capture with; give its shift")
            shift = best_shift(
                [(Trace(time[:length][held], own[held].astype(np.float64)), captured)]
            )
        edges = time[::bucket] - shift
        low = np.interp(edges[:-1], captured.time, captured.values, np.nan, np.nan)
        high, column = low.copy(), np.searchsorted(edges, captured.time, side="right") - 1
        inside = (column >= 0) & (column < len(low))
        np.fmin.at(low, column[inside], captured.values[inside])
        np.fmax.at(high, column[inside], captured.values[inside])
        return {"shift": shift, "trace": [low, high]}

    def signals_csv(self) -> Iterator[bytes]:
        """Yield the history as CSV in small pieces, so that sampling goes on between them."""
        history = self.live.history
        first, end = history.start, history.end
        # A running ring overwrites its oldest ticks, so those are copied before anything is sent.
        blocks = [
            history.read(history.names, k, min(k + _ROWS_AT_ONCE, end))
            for k in range(first, end, _ROWS_AT_ONCE)
        ]
        yield csv_header(history.names)
        for number, block in enumerate(blocks):
            ticks = first + number * _ROWS_AT_ONCE + np.arange(block.shape[1])
            if (whole := ~np.isnan(block).any(axis=0)).any():
                times = csv_rows(np.round(ticks[whole, None] * history.step, 12)).splitlines()
                values = csv_rows(np.ascontiguousarray(block.T[whole])).splitlines()
                yield b"".join(b"%s,%s\n" % pair for pair in zip(times, values, strict=True))
