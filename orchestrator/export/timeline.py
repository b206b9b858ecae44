"""The course that timed events and tables give a system's inputs, as straight pieces."""

from dataclasses import dataclass, replace

import numpy as np

from contactor_hil.fmus.errors import BadInputError

from ..files.quantities import MOST_TICKS
from ..master.streams import Rows, Stream
from ..scenario.events import Event
from ..scenario.experiment import Experiment
from ..scenario.system import Signal
from ..simulation.runner import Keeping, run_through

MOST_PIECES = 2000


@dataclass
class Piece:
    """A straight stretch of an input's course, which lasts until the next one starts."""

    start: float
    value: float
    # None while the piece has only one sample.
    slope: float | None = None


def timeline(
    experiment: Experiment, events: list[Event], inputs: list[Signal]
) -> list[list[Piece]]:
    """Return each input's course as straight pieces.

    The loop itself is run to find them, so that ties, ramps and overlaps mean what they do in a
    run.
    """
    courses: list[list[Piece]] = [[] for _ in inputs]
    step = float(experiment.step)

    def consume(rows: Rows) -> None:
        for column, (signal, pieces) in enumerate(zip(inputs, courses, strict=True), start=1):
            _extend(pieces, rows[:, 0], rows[:, column], step, signal)

    quiet = replace(
        experiment,
        events=[replace(e, is_required=False) for e in events],
        expectations=[],
        requirements=[],
        recorded=[],
        record_every=MOST_TICKS,
        stop=experiment.stop or 0,
    )
    outcome = run_through(quiet, Keeping(streams=[Stream(inputs, 1, consume)]))
    if reason := outcome.findings.reason:
        raise BadInputError(f"the scenario must run for its inputs to be exported: {reason}")
    return courses


def _extend(pieces: list[Piece], times: Rows, values: Rows, step: float, signal: Signal) -> None:
    row = 0
    while row < len(times):
        if pieces and pieces[-1].slope is None and signal.variable.type == "real":
            pieces[-1].slope = float(values[row] - pieces[-1].value) / step
        if pieces:
            last = pieces[-1]
            expected = last.value + (last.slope or 0.0) * (times[row:] - last.start)
            misses = np.flatnonzero(~np.isclose(values[row:], expected, rtol=1e-7, atol=1e-12))
            if not misses.size:
                return
            row += int(misses[0])
        pieces.append(Piece(float(times[row]), float(values[row])))
        row += 1
        if len(pieces) > MOST_PIECES:
            raise BadInputError(f"{signal.name} changes course more than {MOST_PIECES} times")
