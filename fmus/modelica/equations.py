"""Turns assignments into equations, by following them symbolically.

As one algorithm, every output would seem to depend on every input, and a Modelica tool would see
algebraic loops that are not there.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..translator import ir
from ..translator.operations import apply
from ..translator.values import Unsupported
from .inlining import instantiated, must_be_inlined, rewritten
from .syntax import NotInModelica

_MOST_UNROLLED = 10_000

# A scalar variable, or one element of an array.
Cell = tuple[ir.Var, int | None]


@dataclass(frozen=True)
class Definition:
    """The equation `targets = value`. Several targets take the results of one call."""

    targets: tuple[ir.Load, ...]
    value: ir.Expr | ir.Invoke


def load(cell: Cell) -> ir.Load:
    variable, index = cell
    return ir.Load(variable.type, variable, None if index is None else ir.Const(int, index))


class Execution:
    """Runs statements symbolically, and keeps an expression for each variable's value.

    With `named`, values get variables of their own. Otherwise they are written out in full.
    """

    def __init__(self, named: bool) -> None:
        self.values: dict[Cell, ir.Expr] = {}
        self.definitions: list[Definition] = []
        self._named = named
        self._read_early: set[Cell] = set()
        self._known: dict[ir.Expr | ir.Invoke, tuple[ir.Load, ...]] = {}

    def call(self, function: ir.Function) -> list[ir.Expr]:
        results = tuple(ir.Var(function.name, kind, "local") for kind in function.results)
        self._run(instantiated(function, (), results))
        return [self.values.pop((result, None)) for result in results]

    def call_in_full(self, function: ir.Function) -> list[ir.Expr]:
        with self._unnamed():
            return self.call(function)

    @contextmanager
    def _unnamed(self) -> Iterator[None]:
        named, self._named = self._named, False
        yield
        self._named = named

    def fields(self) -> dict[Cell, ir.Expr]:
        """The values that fields have been given so far."""
        return {cell: value for cell, value in self.values.items() if cell[0].scope == "field"}

    def define(self, cell: Cell, value: ir.Expr) -> None:
        """Add the equation of a field."""
        if cell in self._read_early:
            raise NotInModelica(f"{cell[0].name} is not assigned on every path before it is used")
        self.definitions.append(Definition((load(cell),), value))

    def _current(self, cell: Cell, values: dict[Cell, ir.Expr]) -> ir.Expr:
        if cell not in values:
            self._read_early.add(cell)
        return values.get(cell, load(cell))

    def _run(self, block: ir.Block) -> None:
        for statement in block:
            match statement:
                case ir.Assign(target=target, value=value):
                    self._assign(self._cell(target), self._value(value))
                case ir.Fill(array=array, value=value):
                    filler = self._value(value)
                    self.values.update({(array, k): filler for k in range(array.size or 0)})
                case ir.Invoke(function=function) if must_be_inlined(function):
                    self._run(instantiated(function, statement.arguments, statement.results))
                case ir.Invoke():
                    self._invoke(statement)
                case ir.If():
                    self._branch(statement)
                case ir.For():
                    self._unroll(statement)
                case _:
                    raise NotInModelica(
                        "a method that changes the model holds `while`, `break`, `continue` or "
                        "`raise`; move that into a function that only returns values"
                    )

    def _assign(self, cell: Cell, value: ir.Expr) -> None:
        self.values[cell] = self.named_value(cell[0].name.replace("der.", "rate_of_"), value)

    def named_value(self, name: str, value: ir.Expr) -> ir.Expr:
        if not self._named or isinstance(value, ir.Const | ir.Load):
            return value
        if value not in self._known:
            self._known[value] = (load((ir.Var(name, value.type, "local"), None)),)
            self.definitions.append(Definition(self._known[value], value))
        return self._known[value][0]

    def _invoke(self, statement: ir.Invoke) -> None:
        function, results = statement.function, statement.results
        if not results:
            raise NotInModelica(f"{function.name}() is called only for what it may raise")
        if not self._named:
            self._run(instantiated(function, statement.arguments, results))
            return
        call = ir.Invoke(function, self._arguments(statement), ())
        if call not in self._known:
            self._known[call] = tuple(
                load((ir.Var(r.name, r.type, "local"), None)) for r in results
            )
            self.definitions.append(Definition(self._known[call], call))
        self.values.update(zip(((r, None) for r in results), self._known[call], strict=True))

    def _arguments(self, call: ir.Call | ir.Invoke) -> tuple[ir.Expr | ir.Var, ...]:
        """Gives the call's own arguments, and then the fields that its function reads."""
        given = (
            *call.arguments,
            *(load((v, None)) if v.size is None else v for v in fields_read(call.function)),
        )
        for array in (argument for argument in given if isinstance(argument, ir.Var)):
            if array.scope != "field" or any(cell[0] is array for cell in self.values):
                raise NotInModelica(
                    f"{call.function.name}() is given an array that is being filled"
                )
        return tuple(a if isinstance(a, ir.Var) else self._value(a) for a in given)

    def _branch(self, statement: ir.If) -> None:
        condition = self._value(statement.condition)
        if isinstance(condition, ir.Const):
            self._run(statement.body if condition.value else statement.otherwise)
            return
        # Nothing is named inside a branch, where it may be unsafe to evaluate it otherwise.
        before, outcomes = self.values, []
        for block in (statement.body, statement.otherwise):
            self.values = dict(before)
            with self._unnamed():
                self._run(block)
            outcomes.append(self.values)
        self.values = before
        for cell in {**outcomes[0], **outcomes[1]}:
            if cell[0].scope == "field" or all(cell in outcome for outcome in outcomes):
                first, second = (self._current(cell, outcome) for outcome in outcomes)
                self._assign(
                    cell,
                    first if first == second else ir.Select(first.type, condition, first, second),
                )

    def _unroll(self, loop: ir.For) -> None:
        start, stop = self._value(loop.start), self._value(loop.stop)
        if not isinstance(start, ir.Const) or not isinstance(stop, ir.Const):
            raise NotInModelica("a method that changes the model loops a varying number of times")
        counts = range(int(start.value), int(stop.value), loop.stride)
        if len(counts) > _MOST_UNROLLED:
            raise NotInModelica(f"a loop would give more than {_MOST_UNROLLED} equations")
        for count in counts:
            self.values[loop.counter, None] = ir.Const(int, count)
            self._run(loop.body)

    def _cell(self, target: ir.Load) -> Cell:
        index = None if target.index is None else self._value(target.index)
        if index is not None and not isinstance(index, ir.Const):
            raise NotInModelica(f"{target.var.name} is assigned at a varying index")
        return target.var, None if index is None else int(index.value) % (target.var.size or 1)

    def _value(self, value: ir.Expr) -> ir.Expr:
        match value:
            case ir.Load(var=array, index=ir.Expr() as index) if not isinstance(
                position := self._value(index), ir.Const
            ):
                chosen = self._value(load((array, 0)))
                for k in range(1, array.size or 0):
                    is_k = apply("==", position, ir.Const(int, k))
                    chosen = ir.Select(value.type, is_k, self._value(load((array, k))), chosen)
                return chosen
            case ir.Load():
                return self._current(self._cell(value), self.values)
            case ir.Call(function=function) if must_be_inlined(function):
                result = ir.Var(function.name, value.type, "local")
                self._run(instantiated(function, value.arguments, (result,)))
                return self.values.pop((result, None))
            case ir.Call(function=function):
                return ir.Call(value.type, function, self._arguments(value))
            case ir.Select():
                result = ir.Var("chosen", value.type, "local")
                branches = (
                    [ir.Assign(load((result, None)), part)]
                    for part in (value.if_true, value.if_false)
                )
                with self._unnamed():
                    self._branch(ir.If(value.condition, *branches))
                return self.values.pop((result, None))
            case ir.Lookup(table=table, indices=indices):
                return ir.Lookup(float, table, tuple(map(self._value, indices)))
            case ir.Operation(name=name, operands=operands):
                return _folded(ir.Operation(value.type, name, tuple(map(self._value, operands))))
        return value


def _folded(operation: ir.Operation) -> ir.Expr:
    name, operands = operation.name, operation.operands
    if all(isinstance(operand, ir.Const) for operand in operands) and name not in ("widen", "not"):
        try:
            return apply(name, *operands)
        except Unsupported:
            return operation
    match name, operands:
        case (("+" | "-"), (kept, ir.Const(value=0))) | ("+", (ir.Const(value=0), kept)):
            return kept
        case "-", (ir.Const(value=0), negated):
            return ir.Operation(operation.type, "negate", (negated,))
        case "*", (factor, ir.Operation(name="/", operands=(ir.Const(value=1), divisor))):
            return ir.Operation(float, "/", (factor, divisor))
    return operation


def fields_read(function: ir.Function) -> list[ir.Var]:
    return sorted((v for v in function.reads if v.scope == "field"), key=lambda v: v.name)


def tidied(definitions: list[Definition], roots: Any) -> tuple[list[Definition], Any]:
    """Drops what nothing uses, and lets each field take over the variable that it merely equals."""
    renamed: dict[ir.Expr, ir.Load] = {}
    kept = []
    nodes = ir.walk([definition.value for definition in definitions], roots)
    reads: Counter[object] = Counter(node for node in nodes if isinstance(node, ir.Load))
    for definition in definitions:
        target, value = definition.targets[0], definition.value
        is_copy = isinstance(value, ir.Load) and value.var.scope == "local" and value not in renamed
        is_rate = target.var.name.startswith("der.")
        if is_copy and target.var.scope == "field" and (not is_rate or reads[value] == 1):
            assert isinstance(value, ir.Load)
            renamed[value] = target
        else:
            kept.append(definition)

    def rename(node: Any) -> Any:
        return rewritten(node, lambda n: renamed.get(n, n) if isinstance(n, ir.Load) else n)

    kept, roots = [Definition(rename(d.targets), rename(d.value)) for d in kept], rename(roots)
    uses = Counter(node.var for node in ir.walk(roots) if isinstance(node, ir.Load))
    needed = []
    for definition in reversed(kept):
        if any(target.var.scope == "field" or uses[target.var] for target in definition.targets):
            needed.append(definition)
            uses.update(node.var for node in ir.walk(definition.value) if isinstance(node, ir.Load))
    return needed[::-1], roots
