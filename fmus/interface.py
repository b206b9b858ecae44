"""A model as FMI sees it: its scalar variables, in order, and what each depends on."""

from collections.abc import Iterator
from dataclasses import dataclass

from contactor_hil.models import SampledModel
from contactor_hil.models._variables import Scalar, Variable

from .translator import ir
from .translator.dependencies import dependencies
from .translator.program import Program


@dataclass(frozen=True)
class Element:
    """One scalar variable. Its position in the list is its value reference."""

    name: str
    field: ir.Var
    index: int | None
    declared: Variable
    causality: str
    variability: str
    # None where the model calculates the initial value.
    start: Scalar | None


@dataclass(frozen=True)
class Interface:
    elements: list[Element]
    # From the value reference of each unknown to those of the knowns that it depends on.
    outputs: dict[int, list[int]]
    initial_unknowns: dict[int, list[int]]


def interface_of(program: Program, variables: dict[str, Variable]) -> Interface:
    elements = list(_elements(program, variables))

    def structure(entry: str, knowns: list[int], unknowns: list[int]) -> dict[int, list[int]]:
        found = dependencies(program.entries[entry], {elements[k].field for k in knowns})
        return {
            u: [k for k in knowns if elements[k].field in found[elements[u].field]]
            for u in unknowns
        }

    inputs = [k for k, element in enumerate(elements) if element.causality == "input"]
    outputs = [k for k, element in enumerate(elements) if element.causality == "output"]
    with_start = [k for k, element in enumerate(elements) if element.start is not None]
    calculated = [k for k in outputs if elements[k].start is None]
    return Interface(
        elements, structure("outputs", inputs, outputs), structure("start", with_start, calculated)
    )


def _elements(program: Program, variables: dict[str, Variable]) -> Iterator[Element]:
    sampled = issubclass(program.model, SampledModel)
    for name, declared in variables.items():
        if name.startswith("_"):
            continue
        field = program.fields[name]
        given = declared.kind in ("parameter", "input")
        causality: str = declared.kind if given else "output" if declared.is_output else "local"
        continuous = declared.type is float and (given or not sampled)
        variability = "continuous" if continuous else "discrete"
        if declared.kind == "parameter":
            variability = "tunable" if declared.tunable else "fixed"
        if name == "time":
            causality, variability = "independent", "continuous"
        exact = given or (declared.kind == "state" and field not in program.entries["start"].writes)
        if isinstance(declared.start, tuple):
            starts = [(f"{name}[{k + 1}]", k, start) for k, start in enumerate(declared.start)]
            for label, index, start in starts:
                yield Element(
                    label, field, index, declared, causality, variability, start if exact else None
                )
        else:
            start_value = declared.start if exact else None
            yield Element(name, field, None, declared, causality, variability, start_value)
