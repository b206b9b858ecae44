"""The typed intermediate form: scalars, fixed-size arrays, tables and structured statements."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeVar

from contactor_hil.models._core.variables import Scalar

Type = type[Scalar]

# Integers stay within this, which leaves room to add small constants unchecked.
INTEGER_LIMIT = 2**62


@dataclass(eq=False)
class Var:
    """A field of the model, or a function's parameter, local or temporary."""

    name: str
    type: Type
    scope: Literal["field", "parameter", "local", "temporary"]
    size: int | None = None


@dataclass(eq=False)
class Table:
    """A `Vector` or `Matrix` of the model. Its size is known only when the FMU is loaded."""

    name: str
    dimensions: int


@dataclass(frozen=True)
class Expr:
    """A scalar value without side effects."""

    type: Type


@dataclass(frozen=True)
class Const(Expr):
    value: Scalar


@dataclass(frozen=True)
class Load(Expr):
    """A scalar, or an array element. `checked` says that the index may be out of range."""

    var: Var
    index: Expr | None = None
    checked: bool = False


@dataclass(frozen=True)
class Lookup(Expr):
    """One element of a table."""

    table: Table
    indices: tuple[Expr, ...]


@dataclass(frozen=True)
class Length(Expr):
    """The size of a table along one axis."""

    table: Table
    axis: int


@dataclass(frozen=True)
class Operation(Expr):
    """An operator, cast or library function, with Python's meaning.

    The operands have one type, but a comparison may have a real and then an integer. `checked`
    says that the result stands for an integer, and is an error if a real cannot hold that.
    """

    name: str
    operands: tuple[Expr, ...]
    checked: bool = False


@dataclass(frozen=True)
class Select(Expr):
    """A conditional expression."""

    condition: Expr
    if_true: Expr
    if_false: Expr


@dataclass(frozen=True)
class Call(Expr):
    """A call of a function with one result and no effects. An array argument is its `Var`."""

    function: "Function"
    arguments: tuple[Expr | Var, ...]


@dataclass(frozen=True)
class Statement:
    """One action in the body of a function."""


Block = Sequence[Statement]


@dataclass(frozen=True)
class Assign(Statement):
    target: Load
    value: Expr


@dataclass(frozen=True)
class Fill(Statement):
    """Gives every element of an array the same value."""

    array: Var
    value: Expr


@dataclass(frozen=True)
class Invoke(Statement):
    """A call as a statement, for a function that has side effects or several results."""

    function: "Function"
    arguments: tuple[Expr | Var, ...]
    results: tuple[Var, ...]


@dataclass(frozen=True)
class If(Statement):
    condition: Expr
    body: Block
    otherwise: Block


@dataclass(frozen=True)
class For(Statement):
    """A loop over a range, whose `stop` cannot change while the loop runs."""

    counter: Var
    start: Expr
    stop: Expr
    stride: int
    body: Block


@dataclass(frozen=True)
class While(Statement):
    condition: Expr
    body: Block


@dataclass(frozen=True)
class Jump(Statement):
    kind: Literal["break", "continue"]


@dataclass(frozen=True)
class Return(Statement):
    values: tuple[Expr, ...]


@dataclass(frozen=True)
class Fail(Statement):
    """Reports an error, where the Python code raises an exception."""

    message: str


@dataclass(eq=False)
class Function:
    """A translated function, with the variables that it reads and writes."""

    name: str
    origin: str
    parameters: list[Var]
    locals: list[Var]
    results: list[Type]
    body: Block
    # Fields and array parameters, directly or through calls.
    reads: set[Var] = field(default_factory=set)
    writes: set[Var] = field(default_factory=set)
    # It works out terms before the conditions that guard them are known. It is seldom called.
    works_ahead: bool = False


Node = TypeVar("Node", bound=Expr | Statement)


def rebuilt(node: Node, value: Callable[[Expr], Expr], block: Callable[[Block], Block]) -> Node:
    """The node, with `value` applied to each expression that it reads and `block` to each body."""
    parts: dict[str, Any] = {}
    for name, part in vars(node).items():
        if name == "target":
            parts[name] = rebuilt(part, value, block)
        elif name in ("body", "otherwise"):
            parts[name] = block(part)
        elif isinstance(part, tuple):
            parts[name] = tuple(value(p) if isinstance(p, Expr) else p for p in part)
        elif isinstance(part, Expr):
            parts[name] = value(part)
    return replace(node, **parts)


def walk(*roots: object) -> Iterator[Expr | Statement | Var]:
    """Every node below these, without entering the functions that they call."""
    waiting = [*reversed(roots)]
    while waiting:
        node = waiting.pop()
        if isinstance(node, (Expr, Statement)):
            yield node
            waiting += reversed(vars(node).values())
        elif isinstance(node, Var):
            yield node
        elif isinstance(node, (list, tuple)):
            waiting += reversed(node)


def may_fail(*roots: object) -> bool:
    """Whether these nodes, or the functions that they call, could report an error."""
    for node in walk(*roots):
        if isinstance(node, Fail | Lookup | While) or getattr(node, "checked", False):
            return True
        if isinstance(node, Operation) and node.type is int:
            return True
        if isinstance(node, Call | Invoke) and may_fail(node.function.body):
            return True
    return False


def variables_read(*roots: object) -> set[Var]:
    """The variables whose values these nodes use, directly or through calls."""
    nodes = list(walk(*roots))
    targets = {id(node.target) for node in nodes if isinstance(node, Assign)}
    read = {node.var for node in nodes if isinstance(node, Load) and id(node) not in targets}
    for node in nodes:
        if isinstance(node, Call | Invoke):
            read |= _as_seen_by_caller(node.function.reads, node)
    return read


def variables_written(*roots: object) -> set[Var]:
    written: set[Var] = set()
    for node in walk(*roots):
        if isinstance(node, Assign):
            written.add(node.target.var)
        elif isinstance(node, Fill):
            written.add(node.array)
        elif isinstance(node, Invoke):
            written |= {*node.results, *_as_seen_by_caller(node.function.writes, node)}
    return written


def _as_seen_by_caller(variables: set[Var], call: Call | Invoke) -> set[Var]:
    pairs = zip(call.function.parameters, call.arguments, strict=True)
    arrays = {parameter: argument for parameter, argument in pairs if isinstance(argument, Var)}
    return {arrays.get(variable, variable) for variable in variables}


def callees_first(*functions: Function) -> list[Function]:
    """These functions and all that they call, each after the ones that it calls."""
    ordered: dict[Function, None] = {}

    def visit(function: Function) -> None:
        if function not in ordered:
            for node in walk(function.body):
                if isinstance(node, Call | Invoke):
                    visit(node.function)
            ordered[function] = None

    for function in functions:
        visit(function)
    return list(ordered)
