"""Reads what a group of cases sets and varies, with what the command line adds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from contactor_hil.fmus.description import Fmu
from contactor_hil.fmus.errors import BadInputError, Place, Problems
from contactor_hil.fmus.sources import Source

from ..files.document import Node, Text
from ..scenario.draft import Draft
from ..scenario.experiment import Experiment
from ..simulation.simulation import drafted
from .axes import read_axis, read_search, read_spread, whole_number
from .cases import Group
from .knobs import SHORT_NAMES, Knob, Rated, find_knob
from .procedures import PROCEDURES


@dataclass
class Target:
    """What the command line chooses, for all files alike."""

    set: Mapping[str, str]
    use: Mapping[str, str]
    system: str | None = None
    rated: str | None = None
    step: str | None = None
    realtime: bool = False
    bench: str | None = None
    contactor: str | None = None
    built: dict[Source, Fmu] = field(default_factory=dict)
    # The names in `set` that some case has taken.
    taken: dict[str, None] = field(default_factory=dict)

    def draft(self, scenario: str) -> Draft:
        variables = {n: v for n, v in self.set.items() if "." in n}
        draft = drafted(
            scenario,
            variables,
            self.use,
            self.step,
            None,
            self.realtime,
            self.bench,
            self.contactor,
        )
        draft.built = self.built
        return draft


class KnobReader:
    def __init__(
        self, base: Experiment, group: Group, rated: Rated | None, problems: Problems
    ) -> None:
        self._base, self._group, self._rated, self._problems = base, group, rated, problems
        self._settings = PROCEDURES[group.test].settings if group.test else {}

    def _find(self, name: str) -> Knob:
        knob = find_knob(name, self._base, self._settings, self._rated)
        fixed = [c.number for k, c in self._group.fixed if k.target == knob.target]
        return replace(knob, variable=replace(knob.variable, start=fixed[-1])) if fixed else knob

    def _fix(self, name: str, text: Text) -> None:
        knob = self._find(name)
        self._group.fixed.append((knob, knob.choose(text)))

    def read_fixed(self, given: dict[str, Node], common: dict[str, Node], target: Target) -> None:
        of_other_tests = {
            n for p in PROCEDURES.values() for n in p.settings
        } - self._settings.keys()
        for name, node in given.items():
            if name not in target.use and not (name in of_other_tests and node is common.get(name)):
                with self._problems.collect(node.place):
                    self._fix(name, node.text(name))
        known = (*self._settings, *self._base.draft.parameters, *SHORT_NAMES)
        for name, value in target.set.items():
            if "." in name or name in known:
                with self._problems.collect(place := Place(f"--set {name}={value}")):
                    self._fix(name, Text(value, place))
                    self._mark_if_changed(
                        [n for n, node in given.items() if node is not common.get(n)]
                    )
                    target.taken[name] = None

    def _mark_if_changed(self, own: list[str]) -> None:
        """A case whose own level has just been overridden must not keep its name and source."""
        group = self._group
        *earlier, (knob, chosen) = group.fixed
        levels = [c.text.value for k, c in earlier if k.target == knob.target and k.name in own]
        if levels and levels[-1] != chosen.text.value:
            group.name += f", but {knob.name}={chosen.label}"
            group.basis, group.source = group.basis and "own", ""

    def read_varied(self, fields: dict[str, Node], target: Target) -> None:
        group = self._group
        taken = {SHORT_NAMES.get(name, name): f"--set {name}" for name in target.set}
        taken.update({name: f"--use {name}" for name in target.use})
        sections: dict[str, dict[str, Node]] = {
            key: fields[key].entries(key) for key in ("grid", "search") if key in fields
        }
        if "random" in fields:
            with self._problems.collect(fields["random"].place):
                sections["random"] = self._random(fields["random"])
        if "search" in fields and len(sections["search"]) != 1:
            raise BadInputError(
                "`search` takes one name, with `from` and `to`", fields["search"].place
            )
        for key, entries in sections.items():
            for name, node in entries.items():
                with self._problems.collect(node.place):
                    knob = self._find(name)
                    if knob.target in taken:
                        hint = ". For another supply, give --rated" * (
                            knob.variable.unit == "V" and bool(self._rated)
                        )
                        raise BadInputError(
                            f"{name} is varied here, and given by {taken[knob.target]}{hint}"
                        )
                    taken[knob.target] = f"`{key}`"
                    if key == "grid":
                        group.axes.append(read_axis(knob, node))
                    elif key == "random":
                        group.spreads.append(read_spread(knob, node))
                    else:
                        group.search = read_search(knob, node)

    def _random(self, node: Node) -> dict[str, Node]:
        fields = node.fields("random", ("count", "seed", "vary"))
        if "count" not in fields or "vary" not in fields or not fields["vary"].entries("vary"):
            raise BadInputError("`random` needs `count` and `vary`")
        self._group.samples = whole_number(fields["count"], "count", 1)
        self._group.seed = whole_number(fields["seed"], "seed", 0) if "seed" in fields else 0
        return fields["vary"].entries("vary")
