"""Folds frozen parameters into a program, and drops the statements whose results nothing uses.

The results stay the same while all values are finite, since `0 * x` becomes zero.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from contactor_hil.models import Model
from contactor_hil.models._core.inspection import variables_of

from . import ir
from .dependencies import dependencies
from .operations import apply, cast, convert, negation
from .program import Program
from .values import Unsupported, constant

Constants = Mapping[ir.Var, Any]

# These tell -0.0 from 0.0, which dropping a product or a sum with zero would mix up.
_SIGN_READERS = ("copysign", "atan2")


def optimised(program: Program, prepared: Model) -> Program:
    """Folds in the frozen parameters.

    `prepared` is an instance with the build's start values, on which `prepare` has run.
    """
    variables = variables_of(program.model)
    frozen = {program.fields[name] for name, variable in variables.items() if variable.is_frozen}
    given = {field: getattr(prepared, field.name) for field in frozen}
    derived = {field: getattr(prepared, field.name) for field in _derived(program, frozen)}
    # What C would not have worked out is left to fail when it runs.
    derived = {field: value for field, value in derived.items() if _fits(field, value)}
    preparing = set(ir.callees_first(program.entries["prepare"]))
    visible = {field for name, field in program.fields.items() if not name.startswith("_")}
    visible |= {program.fields[name] for name, v in variables.items() if v.kind != "local"}
    constants = {
        function: given if function in preparing else given | derived
        for function in ir.callees_first(*program.entries.values())
    }
    while True:
        before = statement_count(program)
        functions = ir.callees_first(*program.entries.values())
        bodies = [function.body for function in functions]
        live = visible | {*program.derivatives.values()} | _mentioned(bodies)
        keeps_zeros = any(getattr(node, "name", "") in _SIGN_READERS for node in ir.walk(bodies))
        rewritten: dict[ir.Function, ir.Function] = {}
        for function in functions:
            rewriter = _Rewriter(constants.get(function, {}), live, rewritten, keeps_zeros)
            rewritten[function] = replace(function, body=rewriter.block(function.body))
        program = replace(program, entries={n: rewritten[f] for n, f in program.entries.items()})
        if not constants and statement_count(program) == before:
            return program
        constants = {}


def statement_count(program: Program) -> int:
    bodies = [function.body for function in ir.callees_first(*program.entries.values())]
    return sum(isinstance(node, ir.Statement) for node in ir.walk(bodies))


def _derived(program: Program, frozen: set[ir.Var]) -> set[ir.Var]:
    """Finds the scalars that only `prepare` assigns, and only from frozen parameters."""
    prepare = program.entries["prepare"]
    bodies = [function.body for function in ir.callees_first(prepare)]
    # Tables can be exchanged without a new build.
    if any(isinstance(node, ir.Lookup | ir.Length) for node in ir.walk(bodies)):
        return set()
    start = [
        s for s in program.entries["start"].body if getattr(s, "function", None) is not prepare
    ]
    others = (f.writes for name, f in program.entries.items() if name not in ("prepare", "start"))
    own = prepare.writes.difference(ir.variables_written(start), *others)
    # One that `prepare` also reads could change each time that it runs.
    sources = dependencies([prepare], {*program.fields.values()} - frozen - (own - prepare.reads))
    return {field for field in own if field.size is None and not sources[field]}


def _fits(field: ir.Var, value: object) -> bool:
    if isinstance(value, int):
        return abs(value) < ir.INTEGER_LIMIT and field.type(value) == value
    return isinstance(value, float)


def _mentioned(bodies: list[ir.Block]) -> set[ir.Var]:
    """The variables that are read, or that are handed to a function."""
    nodes = list(ir.walk(bodies))
    targets = {id(node.target) for node in nodes if isinstance(node, ir.Assign)}
    calls = (node for node in nodes if isinstance(node, ir.Call | ir.Invoke))
    return {
        *(node.var for node in nodes if isinstance(node, ir.Load) and id(node) not in targets),
        *(array for call in calls for array in call.arguments if isinstance(array, ir.Var)),
    }


class _Rewriter:
    """Rewrites statements, folding in constants and dropping assignments that nothing reads."""

    def __init__(
        self,
        constants: Constants,
        live: set[ir.Var],
        callees: Mapping[ir.Function, ir.Function],
        keeps_zeros: bool,
    ) -> None:
        self._constants, self._live, self._callees = constants, live, callees
        self._keeps_zeros = keeps_zeros

    def block(self, block: ir.Block) -> list[ir.Statement]:
        kept: list[ir.Statement] = []
        for statement in block:
            kept += self._statement(statement)
            if kept and isinstance(kept[-1], ir.Return | ir.Jump | ir.Fail):
                break
        return kept

    def _statement(self, statement: ir.Statement) -> Iterator[ir.Statement]:
        match new := self._parts(statement):
            case ir.Assign(target=target) if not self._is_live(target.var) and not ir.may_fail(new):
                pass
            case ir.If(condition=ir.Const(value=holds)):
                yield from new.body if holds else new.otherwise
            case ir.If(body=[], otherwise=[]) | ir.For(body=[]) if not ir.may_fail(new):
                pass
            case _:
                yield new

    def _is_live(self, variable: ir.Var) -> bool:
        return variable in self._live or variable.scope == "parameter"

    def _parts(self, node: Any) -> Any:
        """The node, with each of its parts rewritten."""
        new = ir.rebuilt(node, self._value, self.block)
        if isinstance(new, ir.Call | ir.Invoke):
            return replace(new, function=self._callees[new.function])
        return new

    def _value(self, value: ir.Expr) -> Any:
        match new := self._parts(value):
            case ir.Load(var=variable, index=None) if variable in self._constants:
                return constant(variable.type(self._constants[variable]))
            case ir.Select(condition=ir.Const(value=holds)):
                return new.if_true if holds else new.if_false
            case ir.Load(var=array, index=ir.Const(value=k), checked=False) if (
                array in self._constants
            ):
                return constant(self._constants[array][k])
            case ir.Operation():
                return _folded(new, self._keeps_zeros)
        return new


def _folded(operation: ir.Operation, keeps_zeros: bool) -> ir.Expr:
    name, operands = operation.name, operation.operands
    if all(isinstance(operand, ir.Const) for operand in operands):
        if name == "widen":
            return (convert if operation.checked else cast)(operands[0], operation.type)
        if name == "not":
            return negation(operands[0])
        try:
            folded = apply(name, *operands)
        except Unsupported:
            # It is left to fail when it runs, if it ever does.
            return operation
        return folded if folded.type is operation.type else operation
    if keeps_zeros and operation.type is float:
        return operation
    zero = constant(operation.type(0))
    if name == "*" and zero in operands and not ir.may_fail(operands):
        return zero
    if name in ("+", "-") and operands[1] == zero:
        return operands[0]
    return operands[1] if name == "+" and operands[0] == zero else operation
