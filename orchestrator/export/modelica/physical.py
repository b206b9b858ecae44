"""Wraps magnets and mechanics in the connectors of the Modelica Standard Library.

A flange's position is the anchor's, which falls as the magnet closes.
"""

from collections.abc import Iterator
from typing import NamedTuple

from contactor_hil.fmus.modelica.algorithms import indented
from contactor_hil.fmus.modelica.icons import icon, placement
from contactor_hil.fmus.modelica.syntax import identifier

from ...scenario.components import Component

_ELECTRICAL = "Modelica.Electrical.Analog.Interfaces"
_FLANGE = "Modelica.Mechanics.Translational.Interfaces.Flange"


class _Wrapping(NamedTuple):
    """Connectors for a block that has these inputs and outputs."""

    inputs: set[str]
    outputs: set[str]
    connectors: list[str]
    equations: list[str]


_PINS = [
    f"{_ELECTRICAL}.PositivePin p{placement((-100, 60), 10)};",
    f"{_ELECTRICAL}.NegativePin n{placement((-100, -60), 10)};",
]
_MAGNET_FLANGE = f"{_FLANGE}_b flange{placement((100, 0), 10)};"
_PULLING = ["flange.f = part.force;", "part.anchor_position = flange.s;"]
_WRAPPINGS = [
    _Wrapping(
        {"source_voltage", "series_resistance", "anchor_position", "anchor_velocity"},
        {"current", "force"},
        [*_PINS, _MAGNET_FLANGE],
        [
            *_PULLING,
            "part.anchor_velocity = der(flange.s);",
            "part.source_voltage = p.v - n.v;",
            "part.series_resistance = 0;",
            "p.i = part.current;",
            "p.i + n.i = 0;",
            'assert(p.i > 0 or p.v - n.v > -1, "The coil conducts one way only, as behind the '
            "card's diodes. Rectify its supply.\", AssertionLevel.warning);",
        ],
    ),
    _Wrapping(
        {"current", "anchor_position"},
        {"inductance", "force"},
        [
            *_PINS,
            _MAGNET_FLANGE,
            'parameter Real resistance(unit="Ohm") = 0 "of the coil, which the block lacks";',
            'Real flux_linkage(unit="Wb", start=0, fixed=true, stateSelect=StateSelect.prefer);',
        ],
        [
            *_PULLING,
            "part.current = p.i;",
            "flux_linkage = part.inductance * p.i;",
            "p.v - n.v = resistance * p.i + der(flux_linkage);",
            "p.i + n.i = 0;",
        ],
    ),
    _Wrapping(
        {"force"},
        {"anchor_position"},
        [f"{_FLANGE}_a flange{placement((-100, 0), 10)};"],
        ["flange.s = part.anchor_position;", "part.force = -flange.f;"],
    ),
]


def physical_lines(component: Component, part: str) -> Iterator[str]:
    """Write a model named after the component, if it is of a kind that has such connectors.

    `part` declares the instance of its block.
    """
    variables = component.fmu.variables.values()

    def names(causality: str) -> set[str]:
        return {v.name for v in variables if not v.mapped_from and v.causality == causality}

    for wrapping in _WRAPPINGS:
        if wrapping.inputs == names("input") and wrapping.outputs <= names("output"):
            name = identifier(component.name)
            yield f"model {name}"
            yield from indented([*wrapping.connectors, part])
            yield "equation"
            yield from indented([*wrapping.equations, f"annotation({icon([])});"])
            yield f"end {name};"
