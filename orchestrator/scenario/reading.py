"""Reads scenario and system files into a draft."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from contactor_hil.fmus.errors import BadInputError, Place, Problems, located, shown, unknown
from contactor_hil.fmus.sources import existing_file

from ..controllers.sources import find_source
from ..files.document import Node, Text, read_versioned
from ..files.quantities import choice
from ..files.shipped import find_file, shipped_scenarios, shipped_systems
from ..product.metrics import ROLES
from .contactor_file import find_contactor, use_contactor
from .draft import (
    COMPONENT_OPTIONS,
    DEFAULT_SYSTEM,
    MOST_COMPONENTS,
    ConnectionDraft,
    Draft,
    EventDraft,
    InputsDraft,
)

FORMAT = 1
MOST_EVENTS = 10_000
MOST_ACTIONS = 50_000

_OPTIONS = ("algorithm", "step", "timeout", "overrun_budget", "lateness_limit")
_SYSTEM_KEYS = (
    *(
        "format",
        "description",
        "system",
        "contactor",
        "components",
        "connections",
        "order",
        *_OPTIONS,
    ),
    *("set", "roles", "plots"),
)
_SCENARIO_KEYS = (
    *_SYSTEM_KEYS,
    "scenario",
    "parameters",
    "stop",
    "inputs",
    "events",
    "record",
    "expect",
)
_EVENT_KEYS = ("at", "every", "when", "after", "repeat", "required", "set", "for", "over")
_INPUT_KEYS = ("file", "sheet", "map", "shift", "gaps")
_PORT_KEYS = ("name", "gain", "offset", "unit", "invert")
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
        _Reader(draft, file, including, contactor).read(_SCENARIO_KEYS)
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

    def read(self, valid_keys: tuple[str, ...]) -> None:
        self._is_scenario = valid_keys == _SCENARIO_KEYS
        what = "a scenario" if self._is_scenario else "a system file"
        root, fields = read_versioned(self._file, what, FORMAT, valid_keys)
        self._draft.files.append(self._file)
        if "scenario" in fields:
            self._read_earlier(fields)
        elif "system" in fields:
            self._read_base(fields["system"].text("system"))
        elif "components" not in fields:
            self._read_base(Text(DEFAULT_SYSTEM, root.place))
        self._draft.description = ""
        if self._draft.has_base and "scenario" not in fields:
            self._read_contactor(fields.get("contactor"))
        self._draft.place = root.place
        readers: dict[str, Callable[[Node], None]] = {
            "description": self._description,
            "components": self._components,
            "connections": self._connections,
            "order": self._order,
            "set": lambda node: self._draft.settings.update(_texts(node.entries("set"))),
            "roles": lambda node: self._draft.roles.update(_texts(node.fields("roles", ROLES))),
            "plots": self._plots,
            "parameters": self._parameters,
            "inputs": self._inputs,
            "events": self._events,
            "record": self._record,
            "expect": self._expect,
        }
        for key in valid_keys:
            if key in fields:
                with self._problems.collect(fields[key].place):
                    if key in (*_OPTIONS, "stop"):
                        self._draft.options[key] = fields[key].text(key)
                    elif key in readers:
                        readers[key](fields[key])
        if not self._draft.has_base:
            with self._problems.collect():
                self._read_contactor(fields.get("contactor"))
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

    def _read_contactor(self, node: Node | None) -> None:
        """After the system, whose models it may swap, and before this file's own swaps."""
        if self._contactor is not None and self._is_scenario:
            use_contactor(self._draft, find_contactor(self._contactor, Path()))
        elif node and self._contactor is None:
            with located(node.place):
                file = find_contactor(node.text("contactor").value, self._file.parent)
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

    def _read_earlier(self, fields: dict[str, Node]) -> None:
        """Its events come first. Its expectations stay only if this file has no `expect`."""
        if "system" in fields:
            raise BadInputError("give either `scenario` or `system`", fields["system"].place)
        contactor = self._contactor
        if contactor is None and (node := fields.get("contactor")):
            with located(node.place):
                contactor = str(find_contactor(node.text("contactor").value, self._file.parent))
        shipped = {**shipped_scenarios(), **shipped_systems()}
        base = self._find_base(fields["scenario"].text("scenario"), "scenario", shipped)
        _read_scenario(self._draft, *base, contactor)
        self._inherited, self._draft.has_base = list(self._draft.components), True
        if "expect" in fields:
            self._draft.expectations.clear()

    def _read_base(self, name: Text) -> None:
        file, chain = self._find_base(name, "system", shipped_systems())
        if _is_ssp(file):
            with located(name.place):
                _read_ssp(self._draft, file)
        else:
            _Reader(self._draft, file, chain, self._contactor).read(_SYSTEM_KEYS)
        self._inherited = list(self._draft.components)
        self._draft.has_base = True

    def _description(self, node: Node) -> None:
        self._draft.description = "" if node.is_empty else node.text("description").value.strip()

    def _components(self, node: Node) -> None:
        entries = node.entries("components")
        if len(entries) + len(self._draft.components) > MOST_COMPONENTS:
            raise BadInputError(f"a system has at most {MOST_COMPONENTS} components")
        for name, entry in entries.items():
            with self._problems.collect(entry.place):
                self._component(name, entry)

    def _component(self, name: str, node: Node) -> None:
        draft = self._draft
        if not _COMPONENT_NAME.fullmatch(name):
            raise BadInputError(f"{shown(name)}: a component's name holds letters, digits, _ and -")
        fields = (
            node.fields(name, ("source", "backend", "integrator", "ports", *COMPONENT_OPTIONS))
            if node.is_mapping
            else {"source": node}
        )
        if node.is_empty or "source" not in fields:
            if name not in draft.components:
                raise BadInputError(f"{name!r} needs a source, such as `{name}: mechanics2`")
            if node.is_empty:
                node.text(f"{name} (write `{name}: null` to remove it)")
                draft.remove(name)
                return
        else:
            source = fields["source"].text("a source").value
            draft.use(name, find_source(source, self._file.parent), node.place)
        component = draft.components[name]
        if "backend" in fields:
            with located(fields["backend"].place):
                source_with = component.source.built_by(fields["backend"].text("backend").value)
            component = replace(component, source=source_with)
        if "integrator" in fields:
            with located(fields["integrator"].place):
                method = fields["integrator"].text("integrator").value.lower()
                component = replace(component, source=component.source.integrated_by(method))
        options = _texts({key: fields[key] for key in COMPONENT_OPTIONS if key in fields})
        ports = fields["ports"].entries("ports") if "ports" in fields else {}
        draft.components[name] = replace(
            component,
            options={**component.options, **options},
            ports={
                **component.ports,
                **{port: _port(port, entry) for port, entry in ports.items()},
            },
        )

    def _connections(self, node: Node) -> None:
        for item in node.items("connections"):
            with self._problems.collect(item.place):
                text = item.text("a connection, written `a.output -> b.input`,").value
                ends = [end.strip() for end in text.split("->")]
                if len(ends) != 2:
                    raise BadInputError(f"{shown(text)} is not of the form `a.output -> b.input`")
                self._draft.connections.append(ConnectionDraft(ends[0], ends[1], item.place))

    def _order(self, node: Node) -> None:
        self._draft.order = [item.text("a component") for item in node.items("order")]

    def _plots(self, node: Node) -> None:
        for title, signals in node.entries("plots").items():
            self._draft.plots[title] = [item.text("a signal") for item in signals.items(title)]

    def _parameters(self, node: Node) -> None:
        for name, text in _texts(node.entries("parameters")).items():
            if not re.fullmatch(r"[A-Za-z]\w*", name) or name in self._draft.components:
                raise BadInputError(
                    f"{shown(name)}: a parameter's name holds letters, digits and _, and is no "
                    "component's",
                    text.place,
                )
            self._draft.parameters[name] = text

    def _inputs(self, node: Node) -> None:
        fields = node.fields("inputs", _INPUT_KEYS) if node.is_mapping else {"file": node}
        if "file" not in fields:
            raise BadInputError("`inputs` needs `file`")
        formulas = _texts(fields.pop("map").entries("map")) if "map" in fields else {}
        given = _texts(fields)
        file = existing_file(given["file"].value, self._file.parent)
        gaps = choice(given["gaps"].value, "gaps", ("refuse", "bridge")) if "gaps" in given else ""
        sheet = given["sheet"].value if "sheet" in given else None
        self._draft.inputs = InputsDraft(
            file, sheet, formulas, given.get("shift"), gaps == "bridge"
        )
        self._draft.files.append(file)

    def _events(self, node: Node) -> None:
        items = node.items("events")
        if len(items) + len(self._draft.events) > MOST_EVENTS:
            raise BadInputError(f"a scenario has at most {MOST_EVENTS} events; use `inputs`")
        actions = 0
        for item in items:
            with self._problems.collect(item.place):
                fields = item.fields("an event", _EVENT_KEYS)
                settings = _texts(fields.pop("set").entries("set")) if "set" in fields else {}
                self._draft.events.append(EventDraft(item.place, _texts(fields), settings))
                actions += len(settings)
            if actions > MOST_ACTIONS:
                raise BadInputError(f"the events set more than {MOST_ACTIONS} values; use `inputs`")

    def _record(self, node: Node) -> None:
        fields = node.fields("record", ("signals", "every"))
        if "every" in fields:
            self._draft.options["every"] = fields["every"].text("every")
        if "signals" in fields:
            self._draft.recorded = [s.text("a signal") for s in fields["signals"].items("signals")]

    def _expect(self, node: Node) -> None:
        for name, limits in node.entries("expect").items():
            with self._problems.collect(limits.place):
                self._draft.expectations[name] = (limits.place, read_limits(name, limits))


def read_limits(name: str, node: Node) -> dict[str, Text]:
    if not node.is_mapping or not node.entries(name):
        raise BadInputError(f"give {name} limits, as in `{name}: {{min: 0, max: 1}}`", node.place)
    return _texts(node.fields(name, ("min", "max")))


def _port(name: str, node: Node) -> dict[str, Text]:
    if not node.is_mapping:
        return {"name": node.text(name)}
    return {"name": Text(name, node.place), **_texts(node.fields(f"the port {name}", _PORT_KEYS))}


def _texts(nodes: dict[str, Node]) -> dict[str, Text]:
    return {name: node.text(name) for name, node in nodes.items()}
