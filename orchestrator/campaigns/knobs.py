"""Finds the knobs that a case can set, and reads values for them."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place, located, shown, unknown
from contactor_hil.fmus.variables import FmuVariable

from ..files.document import Text
from ..files.formatting import formatted
from ..files.quantities import check_value, plain_variable, quantity, reading, unit_of
from ..files.text_files import plain
from ..product.metrics import TEST_ROLES
from ..scenario.experiment import Experiment
from ..scenario.naming import FAULT_NAMES, find_signal

# Each stands for a role, or for a fault of a model.
SHORT_NAMES = {
    "voltage": "supply_voltage",
    "frequency": "supply_frequency",
    "phase": "supply_phase",
    "temperature": "coil_temperature",
    "tilt": "mounting_angle",
    **{name: name for name in (*TEST_ROLES, *FAULT_NAMES) if "." not in name},
}
_OF_RATED = re.compile(r"(?:(.+?) of )?(min|max)", re.IGNORECASE)
_CYCLES = re.compile(r"(.+?) ?cycles?", re.IGNORECASE)

Rated = tuple[float, float]


class Choice(NamedTuple):
    """One value of a knob. `number` is in the knob's unit, and None for what is no number."""

    label: str
    text: Text
    number: float | None


@dataclass(frozen=True)
class Knob:
    """Something that a case can set. `name` is as the user wrote it; `target` is what it sets."""

    name: str
    target: str
    # variable, parameter (of the scenario), setting (of the test) or component
    kind: str
    # Its start is the nominal value.
    variable: FmuVariable
    rated: Rated | None

    def choose(self, text: Text) -> Choice:
        variable, written = self.variable, plain(text.value)
        with located(text.place, self.name):
            if variable.type == "string" or (self.kind == "setting" and cycles_in(written)):
                return Choice(written, text, None)
            number = self.number(written)
            check_value(number, variable, written)
        label = formatted(number, "V") if _OF_RATED.fullmatch(written) else written
        return Choice(label, self._text(number, text.place), number)

    def at(self, number: float, place: Place) -> Choice:
        number = round(number) if self.variable.type == "integer" else float(f"{number:.12g}")
        return Choice(formatted(number, self.variable.unit), self._text(number, place), number)

    def _text(self, number: float, place: Place) -> Text:
        unit = self.variable.unit
        return Text(repr(number) if unit in ("", "1") else f"{number!r} {unit}", place)

    def number(self, text: str) -> float:
        return read_number(text, self.variable, self.rated)

    def span(self, text: str) -> float:
        """Read a distance between two of the knob's values."""
        return read_number(text, replace(self.variable, is_difference=True), self.rated)


def read_number(text: str, variable: FmuVariable, rated: Rated | None) -> float:
    text = plain(text)
    if variable.unit == "Hz" and text.upper() == "DC":
        return 0.0
    if variable.unit == "V" and (found := _OF_RATED.fullmatch(text)):
        if rated is None:
            raise BadInputError(f"{shown(text)} needs `rated`, such as {{min: 100 V, max: 250 V}}")
        share = quantity(found[1] or "1", "", None)
        return round(float(share) * rated[found[2].lower() == "max"], 9)
    return reading(text, variable)


def cycles_in(text: str) -> float | None:
    found = _CYCLES.fullmatch(plain(text))
    return float(quantity(found[1], "", None)) if found else None


def find_knob(
    name: str, base: Experiment, settings: dict[str, FmuVariable], rated: Rated | None
) -> Knob:
    """Return the knob with this name. `settings` are those that the case's test accepts."""
    scenario, any_text = base.scenario, replace(plain_variable(name, ""), type="string")
    if name in settings:
        return Knob(name, name, "setting", settings[name], rated)
    if name in scenario.components:
        return Knob(name, name, "component", any_text, rated)
    if name in scenario.parameters:
        return Knob(
            name, name, "parameter", _like(name, scenario.parameters[name]) or any_text, rated
        )
    if "." not in name and name not in SHORT_NAMES:
        choices = (*settings, *scenario.parameters, *SHORT_NAMES, *scenario.components)
        raise BadInputError(f"{unknown('name', name, choices)}, or a component.variable")
    signal = find_signal(SHORT_NAMES.get(name, name), base)
    base.drivers.check_writable(signal, while_running=False)
    starts = {s.slot: value for s, value in (*base.starts, *base.faults)}
    variable = replace(signal.variable, start=starts.get(signal.slot, signal.variable.start))
    return Knob(name, signal.name, "variable", variable, rated)


def _like(name: str, default: Text) -> FmuVariable | None:
    """Return a variable in the SI unit of a parameter's default, if that is a quantity."""
    try:
        given = unit_of(default.value)
        usual = (
            u
            for u in ("1", "s", "m", "V", "A")
            if units.parse(u).exponents == units.parse(given).exponents
        )
        unit = next(usual, given) if given else "1"
        return plain_variable(name, unit, float(quantity(default.value, unit, units.parse(unit))))
    except BadInputError:
        return None
