"""The ways in which a knob is varied: a grid's axis, a random spread, a search."""

import math
import random
from dataclasses import dataclass
from statistics import NormalDist

from contactor_hil.fmus.errors import BadInputError, Place, located

from ..files.document import Node
from ..files.quantities import quantity
from .knobs import Choice, Knob

MOST_CASES = 1_000_000
_SIGMAS = 3.0
_DEFAULT_DIVISIONS = 500
_MOST_DIVISIONS = 1e9


@dataclass(frozen=True)
class Axis:
    """Listed values, or else `count` even steps."""

    knob: Knob
    place: Place
    count: int
    listed: tuple[Choice, ...] = ()
    first: float = 0.0
    step: float = 0.0

    def __getitem__(self, index: int) -> Choice:
        if self.listed:
            return self.listed[index]
        return self.knob.at(self.first + index * self.step, self.place)

    def samples(self) -> tuple[Choice, ...]:
        """Enough to check them all."""
        return self.listed or (self[0], self[self.count - 1])


@dataclass(frozen=True)
class Spread:
    """Uniform between its ends, or normal and cut off at them."""

    knob: Knob
    place: Place
    low: float
    high: float
    normal: NormalDist | None

    def draw(self, seed: int, sample: int) -> Choice:
        """It depends on nothing else, so neither more samples nor more knobs change it."""
        share = random.Random(f"{seed}/{self.knob.target}/{sample}").random()
        if self.normal is None:
            return self.knob.at(self.low + share * (self.high - self.low), self.place)
        low, high = self.normal.cdf(self.low), self.normal.cdf(self.high)
        number = self.normal.inv_cdf(low + share * (high - low))
        return self.knob.at(min(max(number, self.low), self.high), self.place)


@dataclass(frozen=True)
class Search:
    knob: Knob
    place: Place
    ends: tuple[float, float]
    resolution: float


def whole_number(node: Node, name: str, least: int) -> int:
    with located(node.place, name):
        number = quantity(node.text(name).value, "", None)
        if number.denominator != 1 or number < least:
            raise BadInputError(f"must be a whole number, and at least {least}")
    return int(number)


def _ends(knob: Knob, fields: dict[str, Node], names: tuple[str, str]) -> tuple[float, float]:
    if knob.variable.type not in ("real", "integer") or knob.variable.items:
        raise BadInputError(f"{knob.name} is no quantity, so list its values in `grid`")
    if missing := [name for name in names if name not in fields]:
        raise BadInputError(f"{knob.name} needs `{missing[0]}`")
    first, last = (knob.choose(fields[name].text(name)).number for name in names)
    if first is None or last is None:
        raise BadInputError(f"{knob.name}: a range needs times, not cycles")
    return first, last


def _distance(knob: Knob, node: Node, name: str, nominal: float | None = None) -> float:
    """With a nominal value, a percentage is a share of that."""
    text = node.text(name).value
    with located(node.place, name):
        is_share = nominal is not None and text.rstrip().endswith("%")
        if is_share and knob.variable.unit == "K":
            raise BadInputError("a share of a temperature is unclear; give a size, such as 10 K")
        size = abs(
            float(quantity(text, "", None)) * (nominal or 0) if is_share else knob.span(text)
        )
        if not size:
            raise BadInputError(f"{knob.name} would not vary; give a size with its unit")
    return size


def read_axis(knob: Knob, node: Node) -> Axis:
    if not node.is_mapping:
        if not (listed := tuple(knob.choose(text) for text in node.texts(knob.name))):
            raise BadInputError(f"{knob.name} has no values")
        if len({choice.text.value for choice in listed}) < len(listed):
            # Such as min and max of a rated range that is one voltage.
            listed = tuple({choice.text.value: choice for choice in listed}.values())
        return Axis(knob, node.place, len(listed), listed)
    fields = node.fields(knob.name, ("from", "to", "count", "by"))
    first, last = _ends(knob, fields, ("from", "to"))
    if ("count" in fields) == ("by" in fields):
        raise BadInputError(f"{knob.name} needs either `count` or `by`")
    if "count" in fields:
        count = whole_number(fields["count"], "count", 2)
        return Axis(knob, node.place, count, (), first, (last - first) / (count - 1))
    step = math.copysign(_distance(knob, fields["by"], "by"), last - first)
    steps = min((last - first) / step + 1e-9, 1e18)
    return Axis(knob, node.place, math.floor(steps) + 1, (), first, step)


def read_spread(knob: Knob, node: Node) -> Spread:
    fields = node.fields(knob.name, ("min", "max", "tolerance", "sigma", "mean"))
    if (
        sum(key in fields for key in ("tolerance", "sigma")) + bool({"min", "max"} & fields.keys())
        != 1
    ):
        raise BadInputError(f"{knob.name} needs one of `tolerance`, `sigma`, or `min` and `max`")
    if "min" in fields or "max" in fields:
        low, high = sorted(_ends(knob, fields, ("min", "max")))
        return Spread(knob, node.place, low, high, None)
    variable = knob.variable
    mean = _ends(knob, fields, ("mean", "mean"))[0] if "mean" in fields else variable.start
    if not isinstance(mean, float) or variable.type not in ("real", "integer"):
        raise BadInputError(f"{knob.name} has no number to vary around")
    key = "sigma" if "sigma" in fields else "tolerance"
    size = _distance(knob, fields[key], key, mean)
    reach = size * (_SIGMAS if key == "sigma" else 1.0)
    low = max(mean - reach, -math.inf if variable.min is None else variable.min)
    high = min(mean + reach, math.inf if variable.max is None else variable.max)
    return Spread(knob, node.place, low, high, NormalDist(mean, size) if key == "sigma" else None)


def read_search(knob: Knob, node: Node) -> Search:
    fields = node.fields(knob.name, ("from", "to", "resolution"))
    first, last = _ends(knob, fields, ("from", "to"))
    if first == last:
        raise BadInputError(f"{knob.name}: `from` and `to` must differ")
    resolution = abs(last - first) / _DEFAULT_DIVISIONS
    if "resolution" in fields:
        resolution = _distance(knob, fields["resolution"], "resolution")
    least = 1.0 if knob.variable.type == "integer" else max(abs(first), abs(last)) / _MOST_DIVISIONS
    return Search(knob, node.place, (first, last), max(resolution, least))
