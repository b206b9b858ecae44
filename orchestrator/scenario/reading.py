"""Reads scenario and system files into a draft."""

import difflib
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from msgspec import UNSET

from contactor_hil.fmus.errors import BadInputError, Place, Problems, located, shown, unknown
from contactor_hil.fmus.sources import existing_file

from ..controllers.sources import find_source
from ..files.document import Text
from ..files.schema import read_file
from ..files.shipped import find_file, shipped_scenarios, shipped_systems
from .contactor_file import find_contactor, use_contactor
from .draft import (
    DEFAULT_SYSTEM,
    MOST_COMPONENTS,
    ConnectionDraft,
    Draft,
    EventDraft,
    InputsDraft,
)
from .keys import MOST_EVENTS, ComponentKeys, ScenarioKeys, SystemKeys

MOST_ACTIONS = 50_000
_COMPONENT_NAME = re.compile(r"\w[\w-]*")


def read_draft(scenario: str, contactor: str | None = None) -> Draft:
    """`contactor` takes the place of the one that the files name."""
    choices = {**shipped_scenarios(), **shipped_systems()}
    file = find_file(scenario, Path(), "scenario", choices)
    draft = Draft(file.stem, file, Place(scenario))
    _read_scenario(draft, file, (), contactor)
    return draft


def _read_scenario(
    draft: Draft, file: Path, including: tuple[Path, ...], contactor: str | None
) -> None:
    if file.suffix.lower() == ".fmu":
        name = re.sub(r"\W", "_", file.stem)
        draft.use(name, find_source(str(file), Path()), draft.place)
    elif _is_ssp(file):
        _read_ssp(draft, file)
    else:
        _Reader(draft, file, including, contactor).read(ScenarioKeys)
        return
    if contactor is not None:
        use_contactor(draft, find_contactor(contactor, Path()))


def _is_ssp(file: Path) -> bool:
    return file.suffix.lower() in (".ssp", ".ssd")


def _read_ssp(draft: Draft, file: Path) -> None:
    from .ssp.structure import read_ssp

    read_ssp(draft, file)


def assignments(option: str, given: Iterable[str]) -> dict[str, str]:
    pairs = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise BadInputError("expected NAME=VALUE", Place(f"{option} {text}"))
        pairs[name.strip()] = value.strip()
    return pairs


def apply_overrides(
    draft: Draft, use: Mapping[str, str], settings: Mapping[str, str], options: Mapping[str, str]
) -> None:
    for name, source in use.items():
        place = Place(f"--use {name}={source}")
        with located(place):
            if name not in draft.components:
                raise BadInputError(unknown("component", name, draft.components))
            draft.use(name, find_source(source, Path()), place)
    for name, value in settings.items():
        draft.assign(name, Text(value, Place(f"--set {name}={value}")))
    for name, value in options.items():
        draft.options[name] = Text(value, Place(f"--{name} {value}"))


class _Reader:
    """Adds one file to the draft, after the system that the file starts from."""

    def __init__(
        self, draft: Draft, file: Path, including: tuple[Path, ...], contactor: str | None
    ) -> None:
        self._contactor = contactor
        self._draft, self._file, self._including = draft, file, including
        self._problems = Problems()
        self._inherited: list[str] = []

    def read(self, kind: type[SystemKeys]) -> None:
        draft, keys = self._draft, read_file(self._file, kind)
        draft.files.append(self._file)
        if isinstance(keys, ScenarioKeys) and keys.scenario:
            self._read_earlier(keys.scenario, keys)
        elif keys.system or "components" not in keys.places:
            self._read_base(keys.system or Text(DEFAULT_SYSTEM, keys.place))
            self._read_contactor(keys)
        draft.description, draft.place = (keys.description or "").strip(), keys.place
        draft.options.update(keys.texts("system", "scenario", "contactor"))
        self._add_system(keys)
        if isinstance(keys, ScenarioKeys):
            self._add_experiment(keys)
        if not draft.has_base:
            with self._problems.collect():
                self._read_contactor(keys)
        self._refuse_misspelt_swaps()
        self._problems.raise_any()

    def _refuse_misspelt_swaps(self) -> None:
        """As an addition it would run beside the original, and the wrong model would be judged."""
        ends = (end for wire in self._draft.connections for end in (wire.source, wire.target))
        wired = {end.partition(".")[0] for end in ends}
        by_lower_case = {name.lower(): name for name in self._inherited}
        for name, component in self._draft.components.items():
            close = difflib.get_close_matches(name.lower(), by_lower_case, n=1, cutoff=0.75)
            if close and name not in wired and name not in self._inherited:
                with self._problems.collect(component.place):
                    raise BadInputError(
                        f"{name!r} would be added without any connection. To swap a component, "
                        f"did you mean {by_lower_case[close[0]]!r}?"
                    )

    def _read_contactor(self, keys: SystemKeys) -> None:
        """After the system, whose models it may swap, and before this file's own swaps."""
        if self._contactor is not None and isinstance(keys, ScenarioKeys):
            use_contactor(self._draft, find_contactor(self._contactor, Path()))
        elif keys.contactor and self._contactor is None:
            with located(keys.contactor.place):
                file = find_contactor(keys.contactor.value, self._file.parent)
            use_contactor(self._draft, file)

    def _find_base(
        self, name: Text, what: str, shipped: dict[str, Path]
    ) -> tuple[Path, tuple[Path, ...]]:
        with located(name.place):
            file = find_file(name.value, self._file.parent, what, shipped)
            chain = (*self._including, self._file.resolve())
            if file.resolve() in chain:
                raise BadInputError(f"the {what} {shown(name.value)} starts from itself")
            if len(chain) > 20:
                raise BadInputError("more than 20 files start from one another")
        return file, chain

    def _read_earlier(self, name: Text, keys: ScenarioKeys) -> None:
        contactor = self._contactor
        if contactor is None and keys.contactor:
            with located(keys.contactor.place):
                contactor = str(find_contactor(keys.contactor.value, self._file.parent))
        shipped = {**shipped_scenarios(), **shipped_systems()}
        _read_scenario(self._draft, *self._find_base(name, "scenario", shipped), contactor)
        self._inherited, self._draft.has_base = list(self._draft.components), True

    def _read_base(self, name: Text) -> None:
        file, chain = self._find_base(name, "system", shipped_systems())
        if _is_ssp(file):
            with located(name.place):
                _read_ssp(self._draft, file)
        else:
            _Reader(self._draft, file, chain, self._contactor).read(SystemKeys)
        self._inherited = list(self._draft.components)
        self._draft.has_base = True

    def _add_system(self, keys: SystemKeys) -> None:
        draft, components = self._draft, keys.components or {}
        if len(components) + len(draft.components) > MOST_COMPONENTS:
            message = f"a system has at most {MOST_COMPONENTS} components"
            raise BadInputError(message, keys.places["components"])
        for name, component in components.items():
            with self._problems.collect(name.place):
                self._component(name.value, component)
        for text in keys.connections:
            with self._problems.collect(text.place):
                ends = [end.strip() for end in text.value.split("->")]
                if len(ends) != 2:
                    raise BadInputError(
                        f"{shown(text.value)} is not of the form `a.output -> b.input`"
                    )
                draft.connections.append(ConnectionDraft(ends[0], ends[1], text.place))
        if keys.order is not UNSET:
            draft.order = keys.order
        draft.settings.update(keys.set)
        draft.roles.update(keys.roles)
        draft.plots.update(keys.plots)

    def _component(self, name: str, keys: ComponentKeys | None) -> None:
        draft = self._draft
        if not _COMPONENT_NAME.fullmatch(name):
            raise BadInputError(f"{shown(name)}: a component's name holds letters, digits, _ and -")
        if keys and keys.source:
            draft.use(name, find_source(keys.source.value, self._file.parent), keys.place)
        elif name not in draft.components:
            raise BadInputError(f"{name!r} needs a source, such as `{name}: mechanics2`")
        if keys is None:
            draft.remove(name)
            return
        component = draft.components[name]
        source = component.source
        if keys.backend:
            with located(keys.backend.place):
                source = source.built_by(keys.backend.value)
        if keys.integrator:
            with located(keys.integrator.place):
                source = source.integrated_by(keys.integrator.value.lower())
        ports = {n: {"name": Text(n, port.place), **port.texts()} for n, port in keys.ports.items()}
        draft.components[name] = replace(
            component,
            source=source,
            options=component.options | keys.texts("source", "backend", "integrator"),
            ports=component.ports | ports,
        )

    def _add_experiment(self, keys: ScenarioKeys) -> None:
        draft = self._draft
        for name, text in keys.parameters.items():
            with self._problems.collect(text.place):
                if not re.fullmatch(r"[A-Za-z]\w*", name) or name in draft.components:
                    raise BadInputError(
                        f"{shown(name)}: a parameter's name holds letters, digits and _, and is "
                        "no component's"
                    )
        draft.parameters.update(keys.parameters)
        if inputs := keys.inputs:
            with self._problems.collect(inputs.place):
                file = existing_file(inputs.file.value, self._file.parent)
                draft.inputs = InputsDraft(
                    file,
                    inputs.sheet or None,
                    inputs.map,
                    inputs.shift or None,
                    inputs.gaps == "bridge",
                )
                draft.files.append(file)
        draft.events += (EventDraft(e.place, e.texts(), e.set) for e in keys.events)
        with self._problems.collect(keys.places.get("events")):
            if len(draft.events) > MOST_EVENTS:
                raise BadInputError(f"a scenario has at most {MOST_EVENTS} events; use `inputs`")
            if sum(len(event.set) for event in keys.events) > MOST_ACTIONS:
                raise BadInputError(f"the events set more than {MOST_ACTIONS} values; use `inputs`")
        if keys.record:
            draft.options.update(keys.record.texts())
            if keys.record.signals is not UNSET:
                draft.recorded = keys.record.signals
        if keys.expect is not UNSET:
            draft.expectations = {n: (e.place, e.texts()) for n, e in keys.expect.items()}
