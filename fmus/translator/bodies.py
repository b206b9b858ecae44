"""Finds the bodies of a model: pairs of states of which one is the other's derivative."""

from collections import defaultdict

from . import ir
from .program import Program


def find_bodies(program: Program) -> dict[str, str]:
    """The velocity of each position: a state whose derivative is always just a copy of that."""
    if "derivatives" not in program.entries:
        return {}
    copies: dict[ir.Var, set[ir.Var | None]] = defaultdict(set)
    for function in ir.callees_first(program.entries["derivatives"]):
        for node in ir.walk(function.body):
            if isinstance(node, ir.Assign):
                value = node.value
                is_copy = isinstance(value, ir.Load) and value.index == node.target.index
                copies[node.target.var].add(
                    value.var if isinstance(value, ir.Load) and is_copy else None
                )
            elif isinstance(node, ir.Invoke):
                for array in (
                    argument for argument in node.arguments if isinstance(argument, ir.Var)
                ):
                    copies[array].add(None)
    bodies = dict(getattr(program.model, "_velocity_names", {}))
    for name, rate in program.derivatives.items():
        match list(copies[rate]):
            case [ir.Var(scope="field") as source] if source.name in program.derivatives:
                taken = {*bodies, *bodies.values()}
                if (
                    source.size == rate.size
                    and source.name != name
                    and not taken & {name, source.name}
                ):
                    bodies[name] = source.name
    return bodies
