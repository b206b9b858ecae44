"""Writes a system, and the scenario's timed inputs, as a stand-alone Modelica package."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from contactor_hil.fmus.errors import BadInputError
from contactor_hil.fmus.modelica.algorithms import indented
from contactor_hil.fmus.modelica.package import Package
from contactor_hil.fmus.modelica.syntax import TYPES, described, identifier, literal, unit_string
from contactor_hil.fmus.sources import Source, model_class

from ..scenario.events import Event
from ..scenario.experiment import Experiment
from ..scenario.pwm_wiring import FREQUENCY_INPUT
from ..scenario.scenario import Transformation
from ..scenario.system import Signal
from .members import between_own, into_own, judging_left_out, own_name, own_value, ports
from .timeline import Piece, timeline

_TYPE_NAMES = {"Float64": TYPES[float], "Int32": TYPES[int], "Boolean": TYPES[bool]}


def export_modelica(experiment: Experiment, name: str) -> tuple[bytes, list[str]]:
    package = Package()
    blocks: dict[Source, str] = {}
    for component in experiment.system.components:
        if component.source.is_archive or component.source.recipe:
            raise BadInputError(
                f"{component.name} is an FMU, which Modelica text cannot hold. Leave it out with "
                f"--without {component.name}, and import {component.source.text} in your tool"
            )
        if component.source not in blocks:
            blocks[component.source] = package.add(model_class(component.source))
    inputs = ports(experiment, "input")
    carried = [
        event for event in (_on_inputs(e, inputs) for e in experiment.events) if event.actions
    ]
    first = [*_system(experiment, blocks, inputs), "", *_scenario(experiment, carried, inputs)]
    # Tools expect a file to hold the class that it is named after.
    package_name = identifier(re.sub(r"\W", "_", name))
    text = package.text(package_name, experiment.scenario.description, first)
    return text.encode(errors="replace"), list(_left_out(experiment, inputs))


def _on_inputs(event: Event, inputs: list[Signal]) -> Event:
    slots = set() if event.when else {signal.slot for signal in inputs}
    return replace(event, actions=[action for action in event.actions if action[0].slot in slots])


def _left_out(experiment: Experiment, inputs: list[Signal]) -> Iterator[str]:
    for event in experiment.events:
        kept = _on_inputs(event, inputs).actions
        if lost := [signal.name for signal, value in event.actions if (signal, value) not in kept]:
            why = "it waits for a condition" if event.when else "a Modelica parameter cannot change"
            yield f"The event at {event.place} on {', '.join(lost)}: {why}."
    given = (*(wire.target for wire in experiment.connections), *(s for s, _ in experiment.starts))
    for signal in given:
        if signal.variable.name == FREQUENCY_INPUT:
            yield f"The effect of {signal.name}: in Modelica the duty acts as it is."
    for profile in experiment.profiles:
        if profile.signal not in inputs:
            yield f"The table's column {profile.signal.name}: a Modelica parameter cannot change."
    if experiment.stop is None and (experiment.events or experiment.profiles):
        yield "Events and tables, since the scenario has no stop time."
    yield from judging_left_out(experiment)
    yield "Steps and their order: the Modelica tool solves the models' continuous equations."


def _path(experiment: Experiment, signal: Signal) -> str:
    base, bracket, index = own_name(signal).partition("[")
    owner = experiment.system.components[signal.component].name
    return f"{identifier(owner)}.{identifier(base)}{bracket}{index}"


def _outer(signal: Signal) -> str:
    return identifier(re.sub(r"\W+", "_", signal.name).rstrip("_"))


def _modifiers(experiment: Experiment, index: int) -> Iterator[str]:
    starts = {s.slot: value for s, value in experiment.starts if s.variable.causality != "input"}
    whole: dict[str, list[Signal]] = {}
    for signal in experiment.system.signals.values():
        if signal.component == index and signal.variable.start is not None:
            whole.setdefault(own_name(signal).partition("[")[0], []).append(signal)
    for name, signals in whole.items():
        if name != "internal_step" and any(signal.slot in starts for signal in signals):
            values = [own_value(s, starts.get(s.slot, s.variable.start or 0.0)) for s in signals]
            numbers = tuple(value for value in values if not isinstance(value, str))
            value = literal(numbers if "[" in own_name(signals[0]) else numbers[0])
            yield (
                f"{identifier(name)}={value}"
                if signals[0].variable.is_given
                else f"{identifier(name)}(start={value})"
            )


def _equation(target: str, source: str, change: Transformation, ends: tuple[str, str]) -> str:
    if change == Transformation() and ends[0] == ends[1]:
        return f"connect({source}, {target});"
    if ends[1] == "Boolean":
        truth = source if ends[0] == "Boolean" else f"abs({source}) > 0"
        return f"{target} = {'not ' * (change.gain < 0)}{truth};"
    number = f"(if {source} then 1 else 0)" if ends[0] == "Boolean" else source
    return f"{target} = ({literal(change.gain)}) * {number} + ({literal(change.offset)});"


def _system(experiment: Experiment, blocks: dict[Source, str], inputs: list[Signal]) -> list[str]:
    declared, equations = [], []
    for signal in inputs:
        variable, kind = signal.variable, _TYPE_NAMES[signal.variable.storage]
        unit = f"(unit={unit_string(variable.unit)})" if variable.unit else ""
        declared.append(f"{kind}Input {_outer(signal)}{unit}{described(variable.description)};")
        equations.append(
            _equation(_path(experiment, signal), _outer(signal), into_own(signal), (kind, kind))
        )
    for index, component in enumerate(experiment.system.components):
        name, modifiers = identifier(component.name), ", ".join(_modifiers(experiment, index))
        declared.append(f"{blocks[component.source]} {name}{modifiers and f'({modifiers})'};")
    for wire in experiment.connections:
        given, wanted = wire.source.variable, wire.target.variable
        change = between_own(wire)
        ends = (_TYPE_NAMES[given.storage], _TYPE_NAMES[wanted.storage])
        equations.append(
            _equation(_path(experiment, wire.target), _path(experiment, wire.source), change, ends)
        )
    body = [*indented(declared), "equation", *indented(equations)]
    return [
        'model System "The connected components. Its inputs are those left unconnected."',
        *body,
        "end System;",
    ]


def _scenario(experiment: Experiment, events: list[Event], inputs: list[Signal]) -> list[str]:
    equations = []
    for signal, pieces in zip(inputs, timeline(experiment, events, inputs), strict=True):
        branches = [
            f"{'else' * bool(number)}if time < {following.start} then {_piece(piece, signal)}"
            for number, (piece, following) in enumerate(pairwise(pieces))
        ]
        course = [*branches, f"{'else ' * bool(branches)}{_piece(pieces[-1], signal)};"]
        equations += (
            [f"system.{_outer(signal)} =", *indented(course)]
            if branches
            else [f"system.{_outer(signal)} = {course[0]}"]
        )
    stop = 1.0 if experiment.stop is None else experiment.time(experiment.stop)
    settings = (
        f"StopTime={literal(stop)}, Interval={literal(float(experiment.step))}, Tolerance=1e-6"
    )
    return [
        'model Scenario "The system with its inputs over time. Simulate this one."',
        *indented(["System system;"]),
        "equation",
        *indented([*equations, f"annotation(experiment({settings}));"]),
        "end Scenario;",
    ]


def _piece(piece: Piece, signal: Signal) -> str:
    value = signal.variable.typed(piece.value)
    assert isinstance(value, int | float)
    if not piece.slope:
        return literal(value)
    return f"{literal(value)} + ({piece.slope:.10g}) * (time - {literal(piece.start)})"
