"""Which of a model's fields each field depends on, after some functions have run.

The answer may hold too much, never too little: an assignment adds to what its target already
depends on, and so does every condition that decides whether it runs.
"""

from collections import defaultdict
from collections.abc import Iterable

from . import ir

Sources = frozenset[ir.Var]


def dependencies(
    functions: Iterable[ir.Function], knowns: Iterable[ir.Var]
) -> dict[ir.Var, Sources]:
    flow = _Flow(knowns)
    for function in functions:
        flow.run(function.body, frozenset())
    return flow.sources


class _Flow:
    """Follows statements, and collects the known variables that each variable depends on."""

    def __init__(self, knowns: Iterable[ir.Var]) -> None:
        self.sources: dict[ir.Var, Sources] = defaultdict(frozenset)
        self.sources.update({known: frozenset([known]) for known in knowns})
        # What decided any early exit so far, and the results, in the function being followed.
        self._exits: Sources = frozenset()
        self._results: list[Sources] = []

    def run(self, block: ir.Block, control: Sources) -> None:
        for statement in block:
            self._follow(statement, control | self._exits)

    def _follow(self, statement: ir.Statement, control: Sources) -> None:
        match statement:
            case ir.Assign(target=target, value=value):
                self.sources[target.var] |= control | self._of(value) | self._of(target.index)
            case ir.Fill(array=array, value=value):
                self.sources[array] |= control | self._of(value)
            case ir.Invoke(results=receivers):
                for receiver, result in zip(receivers, self._call(statement, control), strict=True):
                    self.sources[receiver] |= control | result
            case ir.If(condition=condition, body=body, otherwise=otherwise):
                control |= self._of(condition)
                self.run(body, control)
                self.run(otherwise, control)
            case ir.For(start=start, stop=stop, body=body):
                self._repeat(body, control, (start, stop))
            case ir.While(condition=condition, body=body):
                self._repeat(body, control, (condition,))
            case ir.Return(values=values):
                self._exits |= control
                pairs = zip(self._results, values, strict=True)
                self._results = [known | control | self._of(value) for known, value in pairs]
            case ir.Jump():
                self._exits |= control

    def _repeat(self, body: ir.Block, control: Sources, bounds: tuple[ir.Expr, ...]) -> None:
        before = None
        while before != (now := self._snapshot()):
            before = now
            self.run(body, control.union(*map(self._of, bounds)))

    def _snapshot(self) -> tuple[Sources, dict[ir.Var, Sources]]:
        return self._exits, {variable: found for variable, found in self.sources.items() if found}

    def _call(self, call: ir.Call | ir.Invoke, control: Sources) -> list[Sources]:
        function = call.function
        given = [self._of(argument) for argument in call.arguments]
        self.sources.update(zip(function.parameters, given, strict=True))
        outer = self._exits, self._results
        self._exits, self._results = frozenset(), [frozenset()] * len(function.results)
        self.run(function.body, control)
        results = self._results
        self._exits, self._results = outer
        for parameter, argument in zip(function.parameters, call.arguments, strict=True):
            if isinstance(argument, ir.Var):
                self.sources[argument] |= self.sources[parameter]
        for variable in (*function.parameters, *function.locals):
            self.sources.pop(variable, None)
        return results

    def _of(self, value: ir.Expr | ir.Var | None) -> Sources:
        match value:
            case ir.Var():
                return self.sources[value]
            case ir.Load(var=variable, index=index):
                return self.sources[variable] | self._of(index)
            case ir.Call():
                return self._call(value, frozenset())[0]
            case ir.Select(condition=condition, if_true=first, if_false=second):
                return self._of(condition) | self._of(first) | self._of(second)
            case ir.Operation(operands=parts) | ir.Lookup(indices=parts):
                return frozenset().union(*map(self._of, parts))
        return frozenset()
