"""Reads suite and sweep files, and checks every value that their cases will take."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from contactor_hil.fmus.errors import BadInputError, Place, Problems, located, shown

from ..controllers.sources import find_source
from ..files.document import Node, Text, read_versioned
from ..files.quantities import choice, plain_variable
from ..files.shipped import (
    find_file,
    shipped_scenarios,
    shipped_suites,
    shipped_sweeps,
    shipped_systems,
)
from ..scenario.draft import DEFAULT_SYSTEM, SOCKET, Draft
from ..scenario.experiment import Experiment
from ..scenario.observation import Expectation
from ..scenario.reading import read_limits
from ..simulation.simulation import prepare
from .axes import MOST_CASES
from .cases import Group, Suite, Values
from .knob_reader import KnobReader, Target
from .knobs import Rated, read_number
from .procedures import PROCEDURES

FORMAT = 1
BASES = ("verified", "unverified", "own")
_MOST_GROUPS = 1000
_HEAD_KEYS = ("format", "description", "system", "rated")
_BODY_KEYS = ("test", "scenario", "set", "grid", "random", "search", "expect")


def read_suite(text: str, target: Target, is_sweep: bool) -> Suite:
    what, shipped = ("sweep", shipped_sweeps()) if is_sweep else ("suite", shipped_suites())
    file = find_file(text, Path(), what, shipped)
    keys = (*_HEAD_KEYS, *_BODY_KEYS) if is_sweep else (*_HEAD_KEYS, "set", "cases")
    root, fields = read_versioned(file, f"a {what}", FORMAT, keys)
    about = fields.get("description")
    description = about.text("description").value.strip() if about and not about.is_empty else ""
    suite = Suite(file.stem, description, _rated(fields.get("rated"), target.rated), [], [file])
    reader = _GroupReader(suite, file.parent, fields, target)
    if is_sweep:
        suite.groups.append(reader.read(file.stem, root.place, fields, {}))
        return suite
    entries = fields["cases"].items("cases") if "cases" in fields else []
    if not 0 < len(entries) <= _MOST_GROUPS:
        raise BadInputError(f"a suite needs `cases`, with 1 to {_MOST_GROUPS} entries", root.place)
    problems = Problems()
    for entry in entries:
        with problems.collect(entry.place):
            own = entry.fields("a case", ("name", "source", "basis", *_BODY_KEYS))
            if "name" not in own:
                raise BadInputError("a case needs a `name`")
            name = own["name"].text("name").value
            if any(group.name == name for group in suite.groups):
                raise BadInputError(f"another case is called {shown(name)} too")
            common = fields["set"].entries("set") if "set" in fields else {}
            suite.groups.append(reader.read(name, entry.place, own, common))
    problems.raise_any()
    return suite


def _rated(node: Node | None, option: str | None) -> Rated | None:
    if option is not None:
        place = Place(f"--rated {option}")
        ends = option.replace("..", "-").split("-")
        texts = [Text(ends[0], place), Text(ends[-1], place)]
        if len(ends) > 2:
            raise BadInputError("expected one voltage, or a range such as 100V-250V", place)
    elif node is not None:
        fields = node.fields("rated", ("min", "max"))
        if len(fields) != 2:
            raise BadInputError("`rated` needs `min` and `max`", node.place)
        texts = [fields[side].text(side) for side in ("min", "max")]
    else:
        return None
    with located(texts[0].place, "rated"):
        low, high = (read_number(text.value, plain_variable("", "V"), None) for text in texts)
        if not 0 < low <= high:
            raise BadInputError("the range must rise, and lie above zero")
    return low, high


class _GroupReader:
    def __init__(self, suite: Suite, folder: Path, head: dict[str, Node], target: Target) -> None:
        self._suite, self._folder, self._head, self._target = suite, folder, head, target
        self._bases: dict[str, tuple[Draft, Experiment]] = {}

    def read(
        self, name: str, place: Place, fields: dict[str, Node], common: dict[str, Node]
    ) -> Group:
        """`common` is the `set` that a suite has for all of its cases."""
        if ("test" in fields) == ("scenario" in fields):
            tests = ", ".join(PROCEDURES)
            raise BadInputError(f"give either `scenario`, or `test` with one of {tests}", place)
        test = _word(fields, "test", PROCEDURES) or None
        draft, base = self._base(fields.get("scenario"))
        group = Group(self._suite.name, name, draft.copy(), test)
        group.basis = _word(fields, "basis", BASES)
        group.source = fields["source"].text("source").value if "source" in fields else ""
        if test:
            group.draft.options.pop("stop", None)
        elif base.stop is None:
            raise BadInputError("this scenario has no `stop`", fields["scenario"].place)
        problems = Problems()
        knobs = KnobReader(base, group, self._suite.rated, problems)
        given = {**common, **(fields["set"].entries("set") if "set" in fields else {})}
        knobs.read_fixed(given, common, self._target)
        knobs.read_varied(fields, self._target)
        with problems.collect():
            if "expect" in fields:
                self._expect(group, fields["expect"])
        problems.raise_any()
        if group.count > MOST_CASES:
            count = f"{group.count:,}" if group.count < 10**18 else "over 1e18"
            raise BadInputError(f"{count} cases are more than the limit of {MOST_CASES:,}", place)
        self._check(group)
        return group

    def _start(self, scenario: Node | None) -> str:
        node = scenario or (None if self._target.system else self._head.get("system"))
        if node is None:
            return self._target.system or DEFAULT_SYSTEM
        shipped, text = {**shipped_scenarios(), **shipped_systems()}, node.text("scenario").value
        with located(node.place):
            return (
                text if text in shipped else str(find_file(text, self._folder, "scenario", shipped))
            )

    def _base(self, scenario: Node | None) -> tuple[Draft, Experiment]:
        start = self._start(scenario)
        if start not in self._bases:
            draft = self._target.draft(start)
            self._bases[start] = draft, prepare(draft)
            self._suite.files += draft.files
        return self._bases[start]

    def _expect(self, group: Group, node: Node) -> None:
        measures = group.measures()
        for name, entry in node.entries("expect").items():
            limits = read_limits(name, entry)
            if name not in measures:
                group.draft.expectations[name] = (entry.place, limits)
                continue
            variable = plain_variable(name, measures[name])
            with located(entry.place, name):
                found = {
                    s: read_number(t.value, variable, self._suite.rated) for s, t in limits.items()
                }
                if len(found) == 2 and found["min"] > found["max"]:
                    raise BadInputError("the minimum is above the maximum")
            group.expectations.append(
                Expectation(name, None, variable.unit, found.get("min"), found.get("max"))
            )

    def _check(self, group: Group) -> None:
        """Each value is tried beside the first of all others."""
        listed = ((axis.knob, c) for axis in group.axes for c in axis.listed)
        for knob, chosen in (*group.fixed, *listed):
            if knob.kind == "setting" and chosen.number is None and knob.variable.unit != "s":
                raise BadInputError(
                    f"{knob.name}: {shown(chosen.label)} is in cycles, which only a time can be",
                    chosen.text.place,
                )
            if knob.kind == "component":
                with located(chosen.text.place):
                    if knob.target == SOCKET and group.draft.bench:
                        raise BadInputError("the bench has taken the controller's place")
                    group.sources[chosen.text.value] = find_source(chosen.text.value, self._folder)
        problems = Problems()
        for values in _trials(group):
            with problems.collect():
                group.prepared(values)
        problems.raise_any()


def _word(
    fields: dict[str, Node], key: str, choices: Mapping[str, object] | tuple[str, ...]
) -> str:
    if key not in fields:
        return ""
    with located(fields[key].place):
        return choice(fields[key].text(key).value, key, choices)


def _trials(group: Group) -> Iterator[Values]:
    first = group.varied(0)
    if search := group.search:
        first.append((search.knob, search.knob.at(search.ends[0], search.place)))
        yield [*first, (search.knob, search.knob.at(search.ends[1], search.place))]
    yield first
    listed = ((axis.knob, chosen) for axis in group.axes for chosen in axis.listed)
    # These fail only beside DC.
    in_cycles = [(k, c) for k, c in listed if k.kind == "setting" and c.number is None][:1]
    for axis in group.axes:
        yield from ([*first, *in_cycles, (axis.knob, chosen)] for chosen in axis.samples())
    for spread in group.spreads:
        ends = (spread.knob.at(end, spread.place) for end in (spread.low, spread.high))
        yield from ([*first, (spread.knob, end)] for end in ends)
