"""Watches the feedback loops of an ordinary run for a step that is too long, or for instability."""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from contactor_hil.fmus import toolchain

from ..master.hooks import Observer, observer_library
from ..master.layout import NONE
from ..scenario.coupling import Shape, is_smooth, on_loops, shapes_of, times_its_ports
from ..scenario.experiment import Experiment
from ..scenario.wiring import Connection

_MOST_WATCHED = 2000
# The built-in models are tested in their loops at this step, so they are not watched up to it.
_TESTED_STEP = Fraction(50, 10**6)
# Of the square of a signal's range. On a split oscillator the true error is about as large.
_COARSE = 0.008
# The card and the magnet predict their inputs, and their loops are damped, so that errors do not
# add up. At this figure the closing time of the shipped contactor is 1 to 2 % off.
_COARSE_IF_PREDICTED = 0.4


class _Signs(NamedTuple):
    """What coupling.c keeps for one connection. A tick of NONE is "never"."""

    range: float
    # The most that it added up between two rests, in the square of the signal's unit.
    error: float
    error_tick: float
    growth_tick: float
    zigzag_tick: float


@dataclass(frozen=True)
class CouplingDoubts:
    """Why a run cannot count, and what its reader should know."""

    reason: str | None = None
    notes: Sequence[str] = ()


def _sources() -> dict[str, str]:
    declarations = f"typedef struct {{ double {', '.join(_Signs._fields)}; }} Signs;\n"
    return {**toolchain.read_sources(Path(__file__).parent / "c"), "declarations.h": declarations}


def _watched(experiment: Experiment) -> list[Connection]:
    tested = {
        index
        for index, c in enumerate(experiment.system.components)
        if c.source.file is None and c.period * experiment.step <= _TESTED_STEP
    }
    if len(tested) == len(experiment.system.components):
        return []
    # A controller's hold is its own, and no error of ours.
    sampled = {k for k, c in enumerate(experiment.system.components) if c.source.recipe}
    wires = [
        w for w in experiment.connections if is_smooth(w) and w.source.component not in sampled
    ]
    looped = on_loops(wires)
    return [] if {wire.source.component for wire in looped} <= tested else looped[:_MOST_WATCHED]


def coupling_observer(experiment: Experiment) -> Observer | None:
    """None for a system without a loop that needs watching."""
    if not (wires := _watched(experiment)):
        return None
    shapes = zip(experiment.connections, shapes_of(experiment), strict=True)
    improved = {wire.target.slot for wire, shape in shapes if shape != Shape.AS_IT_IS}
    order = 2 if all(wire.target.slot in improved for wire in wires) else 1
    slots = [wire.source.slot for wire in wires]
    return Observer(
        library=observer_library(_sources, "coupling.c"),
        settings=struct.pack(f"={2 + len(slots)}q", len(slots), order, *slots),
        reads=(),
        width=len(_Signs._fields) * len(wires),
    )


def coupling_doubts(state: Sequence[float], experiment: Experiment) -> CouplingDoubts:
    """Reads the observer's state. A sign counts only if it shows all the way round a loop."""
    width, wires = len(_Signs._fields), _watched(experiment) if state else []
    signs = {
        w.target.slot: _Signs(*state[k * width : (k + 1) * width]) for k, w in enumerate(wires)
    }

    def loop_with(tick: str, is_algebraic: bool) -> Iterator[str]:
        ticks = {slot: getattr(found, tick) for slot, found in signs.items()}
        loop = on_loops([w for w in wires if ticks[w.target.slot] != NONE], is_algebraic)
        if loop and experiment.algorithm != "iterative":
            first = experiment.time(int(min(ticks[wire.target.slot] for wire in loop)))
            yield f"the loop through {_named(loop)} does not settle from {first:.9g} s on"

    cure = "Use `algorithm: iterative`"
    for what in loop_with("growth_tick", True):
        return CouplingDoubts(f"{what}: each step makes it grow. {cure}")
    for what in loop_with("zigzag_tick", False):
        return CouplingDoubts(None, [f"T{what[1:]}: it swings from step to step. {cure}."])
    coarse = [wire for wire in wires if _is_coarse(wire, signs[wire.target.slot], experiment)]
    if not (loop := on_loops(coarse)):
        return CouplingDoubts()
    time = experiment.time(int(min(signs[wire.target.slot].error_tick for wire in loop)))
    note = (
        f"The step may be too long for the loop through {_named(loop)}, as seen by {time:.9g} s. "
        "--check-step measures the error, and a shorter `step`, `extrapolation: linear` or "
        "`algorithm: iterative` lessens it."
    )
    return CouplingDoubts(None, [note])


def _is_coarse(wire: Connection, signs: _Signs, experiment: Experiment) -> bool:
    ends = (experiment.system.components[end.component] for end in (wire.source, wire.target))
    most = _COARSE_IF_PREDICTED if any(map(times_its_ports, ends)) else _COARSE
    return signs.error > most * signs.range**2


def _named(loop: list[Connection]) -> str:
    names = list(dict.fromkeys(wire.source.name for wire in loop))
    return ", ".join(names[:4]) + (f" and {len(names) - 4} more" if len(names) > 4 else "")
