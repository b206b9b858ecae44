"""The names, variables and statements of the one function being translated."""

import ast
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from . import ir
from .operations import convert, wider
from .values import (
    Group,
    Leaf,
    Unsupported,
    Value,
    describe,
    leaves,
    map_leaves,
    outline,
    scalar,
    sealed,
)

_NEVER_CHANGED = ("temporary", "parameter")


class Widened(Exception):
    """A variable turned out to need a wider type, so the function is translated again."""


class Frame:
    """Holds the names in scope and the statements so far, while one function is translated."""

    def __init__(self, definition: ast.FunctionDef, types: dict[str, ir.Type]) -> None:
        # Only names that hold a value on every path to the current statement.
        self.names: dict[str, Value] = {}
        self.block: list[ir.Statement] = []
        self.locals: list[ir.Var] = []
        self.counter_ranges: dict[ir.Var, range] = {}
        self.assignments = _count_assignments(definition)
        self._types = types
        self._variables: dict[str, ir.Var] = {}
        self._outlines: dict[str, Value] = {}

    def emit(self, statement: ir.Statement) -> None:
        self.block.append(statement)

    @contextmanager
    def nested(self) -> Iterator[list[ir.Statement]]:
        outer, self.block = self.block, []
        try:
            yield self.block
        finally:
            self.block = outer

    def temporary(self, label: str, kind: ir.Type, size: int | None = None) -> ir.Var:
        self.locals.append(ir.Var(label, kind, "temporary", size))
        return self.locals[-1]

    def settled_type(self, label: str, kind: ir.Type) -> ir.Type:
        """The type for everything stored under this label: `x = 0` then `x += 0.5` is real."""
        known = self._types.setdefault(label, kind)
        if wider(known, kind) is not known:
            self._types[label] = kind
            raise Widened
        return known

    def captured(self, value: Value, label: str) -> Value:
        """Keeps the value as it is now, so that later assignments cannot change it."""

        def capture(leaf: Leaf, label: str) -> Leaf:
            if isinstance(leaf, ir.Var | ir.Const):
                return leaf
            if isinstance(leaf, ir.Load) and leaf.var.scope in _NEVER_CHANGED and not leaf.var.size:
                return leaf
            return self.store(self.temporary(label, leaf.type), leaf)

        return map_leaves(value, capture, label)

    def discard(self, value: Value) -> None:
        """Evaluates an unused value if it may fail, because Python would raise its error."""
        for leaf in leaves(value):
            if isinstance(leaf, ir.Expr) and ir.may_fail(leaf):
                self.captured(leaf, "unused")

    def store(self, variable: ir.Var, value: ir.Expr) -> ir.Load:
        self.assign(load(variable), value)
        return load(variable)

    def assign(self, target: ir.Load, value: ir.Expr) -> None:
        if target.var.scope == "local":
            self.settled_type(target.var.name, value.type)
        # A copy, since reads are told from writes by identity.
        written = ir.Load(target.type, target.var, target.index, target.checked)
        self.emit(ir.Assign(written, convert(value, target.type)))

    def bind(self, name: str, value: Value) -> None:
        once = self.assignments[name] == 1
        if isinstance(value, Group) and value.is_list:
            value = self.array(value, name)
        value = sealed(value)
        if not once and self._outlines.setdefault(name, outline(value)) != outline(value):
            raise Unsupported(
                f"{name!r} cannot be given {describe(value)} here, as it holds another kind of "
                "value or another array elsewhere; use a new name"
            )

        def keep(leaf: Leaf, label: str) -> Leaf:
            if isinstance(leaf, ir.Var) or (once and isinstance(leaf, ir.Const)):
                return leaf
            if once and isinstance(leaf, ir.Load) and _is_result(leaf.var, self.counter_ranges):
                return leaf
            return self.store(self._local(label, leaf.type), leaf)

        self.names[name] = map_leaves(value, keep, name)

    def array(self, items: Group, name: str | None = None) -> ir.Var:
        values = [scalar(item) for item in items.items]
        kind = wider(*(value.type for value in values)) if values else float
        if name is None:
            array = self.temporary("items", kind, len(values))
        else:
            array = ir.Var(name, self.settled_type(name, kind), "local", len(values))
            self.locals.append(array)
        if values and all(value is values[0] for value in values):
            self.emit(ir.Fill(array, convert(values[0], array.type)))
        else:
            for index, value in enumerate(values):
                self.assign(ir.Load(array.type, array, ir.Const(int, index)), value)
        return array

    def _local(self, label: str, kind: ir.Type) -> ir.Var:
        settled = self.settled_type(label, kind)
        if label not in self._variables:
            self._variables[label] = ir.Var(label, settled, "local")
            self.locals.append(self._variables[label])
        return self._variables[label]


def load(variable: ir.Var) -> ir.Load:
    return ir.Load(variable.type, variable)


def _is_result(variable: ir.Var, counters: dict[ir.Var, range]) -> bool:
    return variable.scope == "temporary" and variable.size is None and variable not in counters


def _count_assignments(definition: ast.FunctionDef) -> Counter[str]:
    """Counts the assignments to each name. A parameter counts, and a loop variable does not."""
    nodes = list(ast.walk(definition))
    loop_targets = {
        name
        for node in nodes
        if isinstance(node, ast.For | ast.comprehension)
        for name in ast.walk(node.target)
    }
    counts = Counter(node.arg for node in nodes if isinstance(node, ast.arg))
    counts.update(
        node.id
        for node in nodes
        if isinstance(node, ast.Name)
        and isinstance(node.ctx, ast.Store)
        and node not in loop_targets
    )
    return counts
