"""Finds the bodies of a model: pairs of states of which one is the other's derivative."""

from collections import defaultdict

from contactor_hil.models._core.inspection import balance_of, bodies_of

from ..errors import BadInputError
from . import ir
from .program import Program

NEEDS_ITS_MASS = "it has a hard stop, and an impact needs a mass."


def find_bodies(program: Program) -> dict[str, str]:
    """Maps each position state to its velocity: the state that its derivative always copies."""
    if "derivatives" not in program.entries:
        return {}
    sources = _copied_from(program.entries["derivatives"])
    bodies = dict(bodies_of(program.model))
    for name, rate in program.derivatives.items():
        match list(sources[rate]):
            case [ir.Var(scope="field", name=velocity, size=size)] if size == rate.size:
                is_free = not {name, velocity} & {*bodies, *bodies.values()}
                if velocity in program.derivatives and velocity != name and is_free:
                    bodies[name] = velocity
    return bodies


def _copied_from(entry: ir.Function) -> dict[ir.Var, set[ir.Var | None]]:
    """Finds what each assigned variable is a copy of. None stands for any other value."""
    sources: dict[ir.Var, set[ir.Var | None]] = defaultdict(set)
    captured: dict[ir.Var, ir.Expr] = {}
    for node in ir.walk([function.body for function in ir.callees_first(entry)]):
        if isinstance(node, ir.Assign):
            target, value = node.target, node.value
            if isinstance(value, ir.Load) and len(sources[value.var]) == 1:
                value = captured.get(value.var, value)
            if target.var.scope == "temporary" and target.index is None:
                captured[target.var] = value
            if isinstance(value, ir.Load) and value.index == target.index:
                sources[target.var].add(value.var)
            else:
                sources[target.var].add(None)
        elif isinstance(node, ir.Invoke):
            for written in ir.variables_written(node) & {*node.arguments}:
                sources[written].add(None)
    return sources


def check_neglected(program: Program) -> None:
    model = program.model
    if groups := balance_of(model).groups:
        neglected = {name for group in groups for name, _ in group}
        for position, velocity in find_bodies(program).items():
            if position in program.stopped and neglected & {position, velocity}:
                raise BadInputError(f"{position} cannot be neglected: {NEEDS_ITS_MASS}")
            if position in neglected and position not in bodies_of(model):
                raise BadInputError(f'the class needs bodies={{"{position}": "{velocity}"}}')
