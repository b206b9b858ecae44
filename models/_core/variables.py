"""Variable declarations.

To a type checker each declaration has the type of its value, as a dataclass field has, so
that equations are checked as plain arithmetic.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar, cast

Kind = Literal["parameter", "input", "output", "state", "local"]
Scalar = bool | int | float
T = TypeVar("T", bool, int, float, list[bool], list[int], list[float])

_INTEGER_LIMIT = 2**31


@dataclass(frozen=True)
class Variable:
    """The declaration of one variable, which is a scalar or an array of fixed size."""

    kind: Kind
    start: Scalar | tuple[Scalar, ...]
    type: type[Scalar]
    unit: str
    description: str
    min: float | None = None
    max: float | None = None
    tunable: bool = False
    is_output: bool = False
    nominal: float | None = None
    # Of an algebraic unknown: the variable that is to be made zero.
    residual: str | None = None
    is_frozen: bool = False
    is_difference: bool = False

    @property
    def size(self) -> int | None:
        return len(self.start) if isinstance(self.start, tuple) else None

    def starting_at(self, value: object) -> "Variable":
        """The same variable with another start value, which must fit its type and bounds."""
        if isinstance(self.start, tuple) != isinstance(value, list | tuple):
            raise TypeError(f"{value!r} must be {'a list' if self.size else 'a single value'}")
        if isinstance(value, list | tuple):
            return replace(self, start=tuple(self._checked(item) for item in value))
        return replace(self, start=self._checked(value))

    def _checked(self, value: object) -> Scalar:
        accepted = (int, float) if self.type is float else self.type
        if not isinstance(value, accepted) or isinstance(value, bool) != (self.type is bool):
            raise TypeError(f"{value!r} is not of type {self.type.__name__}")
        if not math.isfinite(value) or (self.type is int and abs(value) >= _INTEGER_LIMIT):
            raise ValueError(f"{value!r} is out of range")
        if self.min is not None and value < self.min:
            raise ValueError(f"{value!r} is below the minimum, {self.min!r}")
        if self.max is not None and value > self.max:
            raise ValueError(f"{value!r} is above the maximum, {self.max!r}")
        return self.type(value)


@dataclass(frozen=True)
class TableDeclaration:
    """The declaration of a `Vector` or a `Matrix`."""

    dimensions: int
    unit: str
    description: str


def _declare(kind: Kind, start: object, unit: str, description: str, **options: Any) -> Any:
    if not isinstance(unit, str) or not isinstance(description, str):
        raise TypeError("a declaration takes a start value, a unit and a description")
    items = list(start) if isinstance(start, list | tuple) else [start]
    if not items:
        raise ValueError("an array needs at least one element")
    if (nominal := options.get("nominal")) is not None and not 0.0 < nominal < math.inf:
        raise ValueError(f"the nominal value must be positive, not {nominal!r}")
    scalar: type[Scalar] = float
    if isinstance(items[0], bool) and kind != "state":
        scalar = bool
    elif all(isinstance(item, int) for item in items) and not unit and kind != "state":
        scalar = int
    shape = () if isinstance(start, list | tuple) else 0
    return Variable(kind, shape, scalar, unit, description, **options).starting_at(start)


def Parameter(
    start: T,
    unit: str,
    description: str,
    *,
    min: float | None = None,
    max: float | None = None,
    tunable: bool = True,
) -> T:
    """A value that the user chooses. A tunable one may also change during a run."""
    options = {"min": min, "max": max, "tunable": tunable}
    return cast(T, _declare("parameter", start, unit, description, **options))


def Input(
    start: T, unit: str, description: str, *, min: float | None = None, max: float | None = None
) -> T:
    """A value from outside, held over each step. It keeps `start` while unconnected."""
    return cast(T, _declare("input", start, unit, description, min=min, max=max))


def Output(
    start: T, unit: str, description: str, *, min: float | None = None, max: float | None = None
) -> T:
    """A value that the model assigns and others may connect to."""
    return cast(T, _declare("output", start, unit, description, min=min, max=max, is_output=True))


def State(
    start: T,
    unit: str,
    description: str,
    *,
    output: bool = False,
    nominal: float | None = None,
    difference: bool = False,
) -> T:
    """A continuous state, whose derivative the model assigns to `self.der`.

    `nominal` is its usual size, by which other tools scale their error control. A `difference` of
    temperatures converts without an offset.
    """
    options = {"is_output": output, "nominal": nominal, "is_difference": difference}
    return cast(T, _declare("state", start, unit, description, **options))


def Algebraic(
    start: T,
    unit: str,
    description: str,
    *,
    residual: str,
    output: bool = False,
    nominal: float | None = None,
) -> T:
    """An unknown of a `BalancedModel`, which takes the value that makes `residual` zero.

    That names a `Local` of the same size, which `outputs` or `derivatives` assigns.
    """
    options = {"is_output": output, "nominal": nominal, "residual": residual}
    return cast(
        T, _declare("output" if output else "local", start, unit or "1", description, **options)
    )


def Local(start: T, unit: str, description: str) -> T:
    """The model's own memory. The FMU hides it if its name starts with an underscore."""
    return cast(T, _declare("local", start, unit, description))


def Vector(unit: str, description: str) -> Sequence[float]:
    """Read-only data of any length, assigned in `load_tables`."""
    return cast(Sequence[float], TableDeclaration(1, unit, description))


def Matrix(unit: str, description: str) -> Sequence[Sequence[float]]:
    """Read-only rows of data of any size, assigned in `load_tables`."""
    return cast(Sequence[Sequence[float]], TableDeclaration(2, unit, description))
