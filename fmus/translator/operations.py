"""Types and folds the operators and library functions of the subset."""

import math
import operator
from collections.abc import Callable
from typing import Any

from . import ir
from .values import Unsupported, constant

_ARITHMETIC: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "negate": operator.neg,
    "abs": abs,
    "min": min,
    "max": max,
}
_BITWISE: dict[str, Callable[..., Any]] = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "~": operator.invert,
}
COMPARISONS: dict[str, Callable[..., Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_ROUNDING: dict[str, Callable[..., Any]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "trunc": math.trunc,
    "round": round,
}
_TESTS = ("isnan", "isinf", "isfinite")
_OF_ONE = (
    *("sqrt", "cbrt", "exp", "expm1", "log", "log1p", "log2", "log10", "fabs", "erf", "erfc"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh"),
    *("asinh", "acosh", "atanh", "floor", "ceil", "trunc", *_TESTS),
)
_OF_TWO = ("atan2", "hypot", "pow", "fmod", "copysign")
MATH_ARITY = {**dict.fromkeys(_OF_ONE, 1), **dict.fromkeys(_OF_TWO, 2)}


def apply(name: str, *operands: ir.Expr) -> ir.Expr:
    common = float if any(operand.type is float for operand in operands) else int
    if name == "/":
        return _build(name, operator.truediv, common, float, operands)
    if name in COMPARISONS:
        return _comparison(name, common, *operands)
    if name in _ROUNDING:
        if common is int:
            return convert(operands[0], int)
        return _build(name, _ROUNDING[name], float, int, operands)
    if name in _BITWISE:
        if common is float:
            raise Unsupported(f"{name} needs integers")
        logical = name in "&|^" and all(operand.type is bool for operand in operands)
        kind = bool if logical else int
        return _build(name, _BITWISE[name], kind, kind, operands)
    if name == "**" and common is int:
        return _integer_power(*operands)
    if name in ("min", "max"):
        operands = tuple(convert(operand, common) for operand in operands)
    if name in _ARITHMETIC:
        return _build(name, _ARITHMETIC[name], common, common, operands)
    return _build(name, getattr(math, name), float, bool if name in _TESTS else float, operands)


def _comparison(name: str, common: ir.Type, left: ir.Expr, right: ir.Expr) -> ir.Expr:
    """Compares as Python does, which does not round an integer to compare it with a real."""
    if isinstance(left, ir.Const) and isinstance(right, ir.Const):
        return constant(COMPARISONS[name](left.value, right.value))
    if common is float and _may_round(left):
        return ir.Operation(bool, _MIRRORED[name], (right, left))
    if common is float and _may_round(right):
        return ir.Operation(bool, name, (left, right))
    return _build(name, COMPARISONS[name], common, bool, (left, right))


def _integer_power(base: ir.Expr, exponent: ir.Expr) -> ir.Expr:
    """Raises to an integer power. As in Python, a negative power gives a real."""
    if getattr(exponent, "name", "") == "negate":
        return ir.Operation(float, "**", (convert(base, int), exponent), checked=True)
    kind: ir.Type = int
    if isinstance(exponent, ir.Const):
        # One such as 10**100 can only be meant as a real, and must not be worked out exactly.
        is_huge = exponent.value >= 64 and isinstance(base, ir.Const) and abs(base.value) > 1
        kind = float if exponent.value < 0 or is_huge else int
    return _build("**", operator.pow, kind, kind, (base, exponent))


def _may_round(value: ir.Expr) -> bool:
    is_exact = isinstance(value, ir.Const) and float(value.value) == value.value
    return value.type is int and not is_exact


def _build(
    name: str,
    evaluate: Callable[..., Any],
    operand_type: ir.Type,
    result_type: ir.Type,
    operands: tuple[ir.Expr, ...],
) -> ir.Expr:
    converted = tuple(cast(operand, operand_type) for operand in operands)
    values = [operand.value for operand in converted if isinstance(operand, ir.Const)]
    if len(values) < len(converted):
        return ir.Operation(result_type, name, converted)
    if name == "<<" and values[1] >= 64:
        raise Unsupported("integers must stay below 2**62")
    try:
        return constant(result_type(evaluate(*values)))
    except (ArithmeticError, ValueError, TypeError) as error:
        raise Unsupported(f"this always fails: {error}") from None


def convert(value: ir.Expr, to: ir.Type) -> ir.Expr:
    """Widens a value that Python would leave as it is. It is an error if that rounds the value."""
    if to is float and _may_round(value):
        return ir.Operation(to, "widen", (value,), checked=True)
    return cast(value, to)


def cast(value: ir.Expr, to: ir.Type) -> ir.Expr:
    """Widen bool to int or int to float, as Python does. Nothing narrows unasked."""
    if value.type is to:
        return value
    if wider(value.type, to) is not to:
        raise Unsupported(f"a {value.type.__name__} cannot be stored as {to.__name__}")
    if isinstance(value, ir.Const):
        return constant(to(value.value))
    return ir.Operation(to, "widen", (value,))


def wider(*types: ir.Type) -> ir.Type:
    return float if float in types else int if int in types else bool


def truth(value: ir.Expr) -> ir.Expr:
    return value if value.type is bool else apply("!=", value, constant(0))


def negation(condition: ir.Expr) -> ir.Expr:
    if isinstance(condition, ir.Const):
        return constant(not condition.value)
    return ir.Operation(bool, "not", (condition,))
