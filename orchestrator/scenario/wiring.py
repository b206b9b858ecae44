"""Who gives each input its value: a connection, a table, or the scenario's settings."""

from dataclasses import dataclass

from contactor_hil.fmus.errors import BadInputError, Place, Problems

from .draft import Draft
from .system import Signal, System

_WIDTH = {"boolean": 0, "integer": 1, "real": 2}


@dataclass(frozen=True)
class Connection:
    source: Signal
    target: Signal
    gain: float
    offset: float


class Drivers:
    """The variables that have a source at every step, and so can take no other."""

    def __init__(self) -> None:
        self.connected: set[str] = set()
        self._drivers: dict[int, str] = {}

    def __contains__(self, signal: Signal) -> bool:
        return signal.slot in self._drivers

    def claim(self, signal: Signal, driver: str, place: Place) -> None:
        self.check_writable(signal, while_running=True)
        self._drivers[signal.slot] = f"{driver} ({place})"

    def check_writable(self, signal: Signal, while_running: bool) -> None:
        variable = signal.variable
        if signal in self:
            raise BadInputError(
                f"{signal.name} would have two sources: it is already driven by "
                f"{self._drivers[signal.slot]}"
            )
        if not variable.is_given and (variable.start is None or variable.variability == "constant"):
            kind = "an output" if variable.causality == "output" else "calculated by its model"
            raise BadInputError(f"{signal.name} is {kind}, and cannot be set")
        if while_running and not variable.is_tunable:
            kind = "a fixed parameter" if variable.is_given else "an output or state"
            raise BadInputError(f"{signal.name} is {kind}: only its start can be given, in `set`")


def resolve_connections(
    draft: Draft, system: System, drivers: Drivers, problems: Problems
) -> list[Connection]:
    connections = []
    for source_name, target_name in draft.connections:
        place, about = source_name.place, ""
        for end in (source_name.value, target_name.value):
            owner = end.partition(".")[0]
            if owner in draft.swapped and end not in system.signals:
                # The fault lies with the swap, not with the system file.
                place = draft.components[owner].place
                about = f"the connection {source_name.value} -> {target_name.value} needs a port"
        with problems.collect(place, about):
            source = system.numeric_signal(source_name.value)
            target = system.numeric_signal(target_name.value)
            connections.append(_connection(source, target))
            drivers.claim(target, source.name, source_name.place)
            drivers.connected.add(target.name)
    return connections


def _connection(source: Signal, target: Signal) -> Connection:
    if target.variable.causality != "input":
        raise BadInputError(
            f"{target.name} is {_kind(target)}, but a connection must end at an input"
        )
    if source.variable.causality != "output":
        raise BadInputError(
            f"{source.name} is {_kind(source)}, but a connection must start at an output"
        )
    if _WIDTH[source.variable.type] > _WIDTH[target.variable.type]:
        raise BadInputError(
            f"{source.name} is {source.variable.type}, but {target.name} is {target.variable.type}"
        )
    given, wanted = source.variable, target.variable
    if given.unit == wanted.unit or not given.unit or not wanted.unit:
        return Connection(source, target, 1.0, 0.0)
    from_unit, to_unit = given.measure(), wanted.measure()
    if from_unit is None or to_unit is None or from_unit.exponents != to_unit.exponents:
        raise BadInputError(
            f"{source.name} is in {given.unit}, which cannot be converted to the "
            f"{wanted.unit} of {target.name}"
        )
    gain, offset = from_unit.conversion_to(to_unit)
    return Connection(source, target, float(gain), float(offset))


def _kind(signal: Signal) -> str:
    causality = signal.variable.causality
    return {"input": "an input", "output": "an output", "parameter": "a parameter"}.get(
        causality, "an internal variable"
    )


def algebraic_loop(connections: list[Connection]) -> list[str]:
    """The outputs on one loop of connections and direct dependencies, if there is any."""
    from graphlib import CycleError, TopologicalSorter

    feeds: dict[int, list[Connection]] = {}
    for connection in connections:
        feeds.setdefault(connection.target.component, []).append(connection)
    graph = {}
    for output in (connection.source for connection in connections):
        needs = output.variable.dependencies
        graph[output.name] = [
            feed.source.name
            for feed in feeds.get(output.component, ())
            if needs is None or feed.target.variable.name in needs
        ]
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
