"""What an expression can stand for while it is translated.

Only scalars and arrays reach the intermediate form. Tuples are taken apart, and names,
functions and `self` are followed here, which is what lets a loop over `stops()` unroll.
"""

import math
import numbers
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from enum import Enum
from types import BuiltinFunctionType, FunctionType, ModuleType

from . import ir

LONGEST_SEQUENCE = 100_000


class Unsupported(Exception):
    """Python outside the subset. The statement being translated supplies the line."""


class Owner(Enum):
    """The two objects whose attributes are the model's fields."""

    MODEL = "self"
    DERIVATIVES = "self.der"


@dataclass(frozen=True)
class Static:
    """A value known while translating: text, None, module, class, function, table or `Owner`."""

    object: Hashable


@dataclass(frozen=True)
class Method:
    """A function with its first argument bound."""

    function: FunctionType
    receiver: Static


@dataclass(frozen=True)
class Group:
    """A tuple, a named tuple, or a list that is not yet stored as an array."""

    items: tuple["Value", ...]
    names: tuple[str, ...] | None = None
    is_list: bool = False


@dataclass(frozen=True)
class Row:
    """One row of a `Matrix`, whose column has not been chosen yet."""

    table: ir.Table
    index: ir.Expr


Leaf = ir.Expr | ir.Var
Value = ir.Expr | ir.Var | Static | Group | Row

NONE = Static(None)


def constant(value: bool | int | float) -> ir.Const:
    if isinstance(value, bool):
        return ir.Const(bool, value)
    if isinstance(value, int):
        if abs(value) >= ir.INTEGER_LIMIT:
            raise Unsupported("integers must stay below 2**62")
        return ir.Const(int, int(value))
    # One NaN object, so that equal constants compare equal.
    return ir.Const(float, math.nan if math.isnan(value) else float(value))


def from_python(value: object) -> Value:
    """Turns a constant of a module or a class into a value."""
    if isinstance(value, bool):
        return constant(value)
    if isinstance(value, numbers.Integral):
        return constant(int(value))
    if isinstance(value, numbers.Real):
        return constant(float(value))
    if isinstance(value, tuple | list):
        return Group(tuple(from_python(item) for item in value), getattr(value, "_fields", None))
    if value is None or isinstance(
        value, str | type | ModuleType | FunctionType | BuiltinFunctionType
    ):
        return Static(value)
    raise Unsupported(f"a value of type {type(value).__name__} cannot be translated")


def map_leaves(value: Value, change: Callable[[Leaf, str], Leaf], label: str) -> Value:
    """Applies `change` to each scalar and array in a value, with a label for each."""
    if isinstance(value, ir.Expr | ir.Var):
        return change(value, label)
    if isinstance(value, Row):
        return Row(value.table, scalar(change(value.index, f"{label}.row")))
    if isinstance(value, Group):
        names = value.names or range(len(value.items))
        pairs = zip(names, value.items, strict=True)
        items = tuple(map_leaves(item, change, f"{label}.{name}") for name, item in pairs)
        return replace(value, items=items)
    return value


def leaves(value: Value) -> list[Leaf]:
    found: list[Leaf] = []

    def note(leaf: Leaf, _: str) -> Leaf:
        found.append(leaf)
        return leaf

    map_leaves(value, note, "")
    return found


def outline(value: Value) -> Value:
    """Gives a value's structure without its contents.

    Two values can share a variable if their outlines are equal.
    """
    return map_leaves(value, lambda leaf, _: leaf if isinstance(leaf, ir.Var) else _ANY_SCALAR, "")


def sealed(value: Value) -> Value:
    """Turns the lists inside a tuple into tuples, since a change would only reach a copy."""
    if not isinstance(value, Group):
        return value
    items = (replace(v, is_list=False) if isinstance(v, Group) else v for v in value.items)
    return replace(value, items=tuple(map(sealed, items)))


def scalar(value: Value) -> ir.Expr:
    if not isinstance(value, ir.Expr):
        raise Unsupported(f"expected a number, not {describe(value)}")
    return value


def fixed_integer(value: Value, role: str) -> int:
    if not isinstance(value, ir.Const) or value.type is float:
        raise Unsupported(f"{role} must be a constant integer")
    return int(value.value)


def describe(value: Value) -> str:
    if isinstance(value, Static):
        if isinstance(value.object, ir.Table):
            return "a table"
        if isinstance(value.object, Owner):
            return value.object.value
        named = value.object.function if isinstance(value.object, Method) else value.object
        return repr(getattr(named, "__name__", named))
    if isinstance(value, ir.Expr):
        return f"a value of type {value.type.__name__}"
    return {ir.Var: "an array", Group: "a tuple", Row: "a table row"}[type(value)]


_ANY_SCALAR = ir.Expr(float)
