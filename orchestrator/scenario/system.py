"""The components of a scenario in stepping order, and the signals that they offer."""

from dataclasses import dataclass

from contactor_hil.fmus.errors import BadInputError, shown, unknown
from contactor_hil.fmus.variables import MOST_VARIABLES, FmuVariable

from .components import Component


@dataclass(frozen=True)
class Signal:
    name: str
    component: int
    variable: FmuVariable
    # Its place in the master's buffer. Aliases share one.
    slot: int


class System:
    def __init__(self, components: list[Component], hint: str = "") -> None:
        self.components = components
        self.signals: dict[str, Signal] = {}
        self._hint = hint
        slots: dict[tuple[int, tuple[str, int], int], int] = {}
        for index, component in enumerate(components):
            for variable in component.fmu.variables.values():
                slot = slots.setdefault((index, variable.key, variable.element), len(slots))
                name = f"{component.name}.{variable.name}"
                self.signals[name] = Signal(name, index, variable, slot)
        if len(slots) > MOST_VARIABLES:
            raise BadInputError(f"a system has at most {MOST_VARIABLES} variables")

    def signal(self, name: str) -> Signal:
        if name in self.signals:
            return self.signals[name]
        owner, dot, variable = name.partition(".")
        components = {component.name: component for component in self.components}
        if not dot:
            # An exported system names its inputs with an underscore.
            likely = [s for s in self.signals if name in (s.partition(".")[2], s.replace(".", "_"))]
            hint = f" Did you mean {likely[0]!r}?" if likely else ""
            raise BadInputError(f"{shown(name)} is not of the form component.variable.{hint}")
        if owner not in components:
            raise BadInputError(unknown("component", owner, components) + self._hint)
        raise BadInputError(unknown(f"{owner} variable", variable, components[owner].fmu.variables))

    def numeric_signal(self, name: str) -> Signal:
        signal = self.signal(name)
        if signal.variable.type == "string":
            raise BadInputError(f"{name} is text, which only `set` can use")
        return signal
