"""The components of a scenario as FMUs, in stepping order, and the signals that they offer."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from contactor_hil.fmus import archive, cache
from contactor_hil.fmus.description import Fmu, FmuVariable, describe
from contactor_hil.fmus.errors import BadInputError, Problems, located, shown, unknown
from contactor_hil.fmus.sources import Source, unpacked_fmu

from .draft import DEFAULT_SYSTEM, Draft
from .quantities import seconds

MOST_VARIABLES = 1 << 20


@dataclass(frozen=True)
class Component:
    name: str
    source: Source
    fmu: Fmu
    library: Path
    period: int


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
        slots: dict[tuple[int, str, int], int] = {}
        for index, component in enumerate(components):
            for variable in component.fmu.variables.values():
                slot = slots.setdefault((index, variable.type, variable.reference), len(slots))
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
            owners = [known for known in components if f"{known}.{name}" in self.signals]
            hint = f" Did you mean '{owners[0]}.{name}'?" if owners else ""
            raise BadInputError(f"{shown(name)} is not of the form component.variable.{hint}")
        if owner not in components:
            raise BadInputError(unknown("component", owner, components) + self._hint)
        raise BadInputError(unknown(f"{owner} variable", variable, components[owner].fmu.variables))

    def numeric_signal(self, name: str) -> Signal:
        signal = self.signal(name)
        if signal.variable.type == "string":
            raise BadInputError(f"{name} is a string, which only `set` can use")
        return signal


def load_fmus(draft: Draft) -> dict[str, Fmu]:
    """Builds what is not yet in the cache, several at a time."""
    if not draft.components:
        raise BadInputError("the scenario has no components", draft.place)
    problems, fmus = Problems(), {}
    sources = {component.source for component in draft.components.values()}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        folders = {source: pool.submit(unpacked_fmu, source) for source in sources}
        described: dict[Source, Fmu] = {}
        for name, component in draft.components.items():
            source = component.source
            with problems.collect(component.place, source.text if source.file else ""):
                if source not in described:
                    described[source] = describe(folders[source].result())
                fmus[name] = described[source]
    problems.raise_any()
    return fmus


def resolve_system(draft: Draft, fmus: dict[str, Fmu], step: Fraction) -> System:
    problems, components = Problems(), []
    instances: Counter[Path] = Counter()
    for name in _stepping_order(draft):
        about, fmu = draft.components[name], fmus[name]
        period = 1
        if about.step:
            with problems.collect(about.step.place, f"step of {name}"):
                period = _period(about.step.value, step)
        with problems.collect(about.place, about.source.text):
            instances[fmu.folder] += 1
            if fmu.once_per_process and instances[fmu.folder] > 1 and about.source.file:
                copy = archive.unpacked(about.source.file, instances[fmu.folder])
                fmu = replace(fmu, folder=copy)
            components.append(Component(name, about.source, fmu, fmu.library(), period))
    problems.raise_any()
    hint = f". To start from the whole contactor, add `system: {DEFAULT_SYSTEM}`."
    return System(components, "" if draft.has_base or not draft.files else hint)


def fingerprint(component: Component) -> str:
    """A SHA-256 over the names and contents of all of the FMU's files."""
    folder = component.fmu.folder
    parts = ((name, (folder / name).read_bytes()) for name in cache.files_in(folder))
    return cache.digest(*(cache.digest(*part) for part in parts))


def _period(text: str, step: Fraction) -> int:
    ratio = seconds(text) / step
    if not 1 <= round(ratio) <= 10**12 or abs(ratio - round(ratio)) > Fraction(1, 10**6):
        raise BadInputError(f"{shown(text)} is not a whole multiple of the step, {float(step):g} s")
    return round(ratio)


def _stepping_order(draft: Draft) -> list[str]:
    order: list[str] = []
    for entry in draft.order:
        with located(entry.place):
            if entry.value not in draft.components:
                raise BadInputError(unknown("component", entry.value, draft.components))
            if entry.value in order:
                raise BadInputError(f"{entry.value!r} is listed twice in `order`")
        order.append(entry.value)
    missing = [name for name in draft.components if name not in order]
    # An inherited order cannot know of later additions, which go last.
    if missing and draft.order and draft.order[0].place.source == draft.place.source:
        raise BadInputError(f"`order` leaves out {', '.join(missing)}", draft.order[0].place)
    return order + missing
