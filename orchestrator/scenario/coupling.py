"""Decides which value each connection gives its input for a step, and finds the system's loops."""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import TYPE_CHECKING

from contactor_hil.fmus.errors import BadInputError, Place

from .components import Component
from .wiring import Connection

if TYPE_CHECKING:
    from .experiment import Experiment


class Shape(IntEnum):
    """As in plan.h."""

    AS_IT_IS = 0
    MIDDLE = 1
    END = 2
    SLOPE = 3
    BEFORE_START = 4


def refuse_what_cannot_iterate(components: list[Component], place: Place) -> None:
    for component in components:
        about = f"`algorithm: iterative` repeats each step, but {component.name}"
        if not component.kind.can_save:
            raise BadInputError(f"{about} ({component.source.text}) cannot save its state", place)
        if component.period != 1:
            raise BadInputError(f"{about} has a `step` of its own", place)


def is_smooth(wire: Connection) -> bool:
    """Tell whether a connection carries a quantity that changes within a step."""
    ends = (wire.source.variable, wire.target.variable)
    is_real = all(end.type == "real" and end.variability == "continuous" for end in ends)
    return is_real and not wire.transformation.mapping


def on_loops(wires: list[Connection], is_algebraic: bool = False) -> list[Connection]:
    """Return those of the connections that lie on a loop of them.

    A loop is algebraic if each component on it passes its input on without delay, or does not
    say whether it does.
    """
    feeding: dict[int, list[int]] = {}
    for index, wire in enumerate(wires):
        feeding.setdefault(wire.target.component, []).append(index)

    def before(wire: Connection) -> Iterator[int]:
        needs = wire.source.variable.dependencies if is_algebraic else None
        inputs = feeding.get(wire.source.component, ())
        return (k for k in inputs if needs is None or wires[k].target.variable.key in needs)

    return [wires[k] for k in _on_cycles([list(before(wire)) for wire in wires])]


def _on_cycles(edges: list[list[int]]) -> list[int]:
    """Return the nodes that are left once all without a way in, or without a way out, are gone."""
    left = set(range(len(edges)))
    while True:
        reached = {k for node in left for k in edges[node]}
        kept = {node for node in left & reached if not left.isdisjoint(edges[node])}
        if kept == left:
            return sorted(left)
        left = kept


def shapes_of(experiment: "Experiment") -> list[Shape]:
    wires, components = experiment.connections, experiment.system.components
    iterates = experiment.algorithm == "iterative"
    algebraic: set[int] = set()
    if improves := iterates or experiment.extrapolation == "linear":
        declared = [w for w in wires if w.source.variable.dependencies is not None]
        algebraic = _targets(on_loops(declared, is_algebraic=True))

    def shape(wire: Connection) -> Shape:
        source, target = components[wire.source.component], components[wire.target.component]
        if wire.is_before_start:
            return Shape.BEFORE_START
        if not (improves and is_smooth(wire) and source.period == target.period == 1):
            return Shape.AS_IT_IS
        takes_slopes = target.solver == "own" and target.kind.takes_slopes
        if wire.target.slot in algebraic:
            # Extrapolation would make such a loop less stable.
            return Shape.AS_IT_IS if not iterates else Shape.SLOPE if takes_slopes else Shape.END
        if times_its_ports(source) or times_its_ports(target):
            return Shape.AS_IT_IS
        if takes_slopes:
            return Shape.SLOPE
        return Shape.END if _passes_on(target, wire) else Shape.MIDDLE

    return list(map(shape, wires))


def _targets(wires: Iterable[Connection]) -> set[int]:
    return {wire.target.slot for wire in wires}


def times_its_ports(component: Component) -> bool:
    """Tell whether this is one of our models with a step of its own, or a controller.

    The built-in card and magnet predict their inputs and give mid-step values themselves, and a
    controller samples at the start of a step.
    """
    fmu = component.fmu
    return (
        fmu.is_ours
        and fmu.version == 2
        and component.solver == "own"
        and not component.kind.takes_slopes
    )


def _passes_on(component: Component, wire: Connection) -> bool:
    """Tell whether an output of the component is declared to follow this input without delay."""
    needs = (variable.dependencies for variable in component.fmu.variables.values())
    return any(wire.target.variable.key in keys for keys in needs if keys)
