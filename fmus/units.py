"""Units, as FMI defines them: exponents of the SI base units, a factor and an offset."""

import functools
import json
import re
import threading
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

from . import cache
from .errors import BadInputError, shown

BASE_UNITS = ("kg", "m", "s", "A", "K", "mol", "cd", "rad")
_PINT_NAMES = ("kilogram", "meter", "second", "ampere", "kelvin", "mole", "candela", "radian")
# Pint evaluates arithmetic, so it sees nothing but names and one-digit exponents.
_FACTOR = r"(?:1|%|°?[^\W\d]+|°)(?:(?:\^|\*\*)?-?[0-9])?"
_UNIT = re.compile(rf"{_FACTOR}(?:(?: ?[./*·] ?| )\(?{_FACTOR}\)?){{0,7}}")
# Raise this when `_ask_pint` changes its answers, since they are cached.
_ANSWER_VERSION = "1"
_LARGEST = 10**100
_ASKING = threading.Lock()


class Unit(NamedTuple):
    """value in SI = factor * value + offset"""

    exponents: tuple[int, ...]
    factor: float = 1.0
    offset: float = 0.0

    def conversion_to(self, other: "Unit") -> tuple[Fraction, Fraction]:
        """Gain and offset as exact decimals, so that 12 mm becomes just the double 0.012."""
        factor, offset, to_factor, to_offset = (
            Fraction(repr(number)) for number in (self.factor, self.offset, *other[1:])
        )
        gain, shift = factor / to_factor, (offset - to_offset) / to_factor
        if max(abs(gain), abs(1 / gain), abs(shift)) > _LARGEST:
            raise BadInputError(f"the units differ by more than the limit of {_LARGEST:.0e}")
        return gain, shift


DIMENSIONLESS = Unit((0,) * len(BASE_UNITS))


@functools.lru_cache(maxsize=1024)
def parse(text: str) -> Unit:
    """A unit as Pint or Modelica spells it, such as `N*s/m`, `N.s/m` or `m/s2`."""
    if text in ("", "1"):
        return DIMENSIONLESS
    if len(text) > 60 or not _UNIT.fullmatch(text):
        raise BadInputError(f"{shown(text)} is not a unit")

    # Starting Pint takes longer than a short run, so each answer is kept.
    def fill(folder: Path) -> None:
        with _ASKING:
            (folder / "unit.json").write_text(json.dumps(_ask_pint(text)))

    folder = cache.entry("units", cache.digest(_ANSWER_VERSION, text), fill)
    exponents, factor, offset = json.loads((folder / "unit.json").read_text())
    if not 1 / _LARGEST <= abs(factor) <= _LARGEST:
        raise BadInputError(f"the unit {shown(text)} is too large or too small")
    return Unit(tuple(exponents), factor, offset)


def _ask_pint(text: str) -> Unit:
    spelled = re.sub(r"(?<=[^\W\d])(-?[0-9])", r"**\1", text).replace(".", "*")
    try:
        unit = _registry().parse_units("degree" if spelled == "°" else spelled)
        zero = _registry().Quantity(0.0, unit).to_base_units()
        one = _registry().Quantity(1.0, unit).to_base_units()
    except Exception:  # Pint's parser raises many unrelated types.
        raise BadInputError(f"unknown unit {shown(text)} (letter case matters)") from None
    exponents = dict(one.unit_items())
    if exponents.keys() - set(_PINT_NAMES) or any(power % 1 for power in exponents.values()):
        raise BadInputError(f"{shown(text)} cannot be expressed in SI base units")
    factor = one.magnitude - zero.magnitude
    # Pint's rounding would turn 1e-6 into 1.0000000000000002e-06.
    short = float(f"{factor:.10g}")
    return Unit(
        tuple(int(exponents.get(name, 0)) for name in _PINT_NAMES),
        short if abs(short - factor) <= 1e-13 * abs(factor) else factor,
        zero.magnitude,
    )


@functools.cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("@alias ohm = Ohm")
    return registry
