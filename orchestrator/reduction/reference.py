"""The run of the full model that all others are judged by."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from contactor_hil.fmus.errors import BadInputError
from contactor_hil.fmus.options import matching
from contactor_hil.models import ContinuousModel

from ..files.formatting import formatted
from ..results.outcome import Outcome
from .subject import Subject

# Of the allowed error, what the reference and the Newton solver may each use up.
SIDE_SHARE = 0.1
# An output that changes by this share of its peak within one step has jumps.
_JUMP = 0.2


@dataclass(frozen=True)
class Reference:
    """The full model's run at a fine step, and the outputs on which others are compared with it."""

    run: Outcome
    compared: list[str]
    # The real outputs that are left out because they jump.
    jumping: list[str]
    # How far it is from a run at twice its step.
    doubt: float
    notes: list[str]


def errors_of(
    subject: Subject, run: Outcome, right: Outcome, outputs: Sequence[str]
) -> dict[str, float]:
    """Return the largest error of each output, as a share of its peak."""
    if "invalid" in (run.findings.verdict, right.findings.verdict):
        return dict.fromkeys(outputs, math.inf)
    pairs = ([r.signals[subject.signal(name)] for r in (run, right)] for name in outputs)
    return {
        name: float(abs(own - exact).max() / (abs(exact).max() or 1.0))
        for name, (own, exact) in zip(outputs, pairs, strict=True)
    }


def find_reference(subject: Subject, patterns: Sequence[str], tolerance: float) -> Reference:
    """Halve the model's own step until the outputs stop changing, and return that run."""
    given = float(subject.experiment.start_of(subject.signal("internal_step")) or 0)
    own = count = math.ceil(subject.step / given - 1e-6)
    recorded = [*subject.states, *subject.driven, *subject.outputs]

    def run_with(count: int) -> Outcome:
        return subject.run(
            subject.component.source, {"internal_step": subject.step / count}, recorded
        )

    coarse, doubt = run_with(count), math.inf
    while True:
        fine = run_with(count := 2 * count)
        if fine.findings.verdict != "invalid":
            compared, jumping = _outputs(subject, fine, patterns)
            doubt = max(errors_of(subject, coarse, fine, compared).values())
        if doubt <= SIDE_SHARE * tolerance or 2 * count > subject.most_internal_steps:
            break
        coarse = fine
    step = formatted(subject.step / count, "s")
    if fine.findings.verdict == "invalid":
        raise BadInputError(f"the full model does not run, even at {step}: {fine.findings.reason}")
    notes = [note for note in fine.findings.notes if note.startswith(f"{subject.name}: ")]
    if count > 2 * own:
        notes.append(
            f"The model is not accurate at its own step of {formatted(subject.step / own, 's')}. "
            f"The reference ran at {step}."
        )
    if doubt > SIDE_SHARE * tolerance:
        notes.append(f"The reference itself is uncertain by {doubt:.2%}.")
    if subject.model.step is not ContinuousModel.step:
        notes.append("The reference is the model's own `step`, which an integrator would replace.")
    return Reference(fine, compared, jumping, doubt, notes)


def _outputs(
    subject: Subject, run: Outcome, patterns: Sequence[str]
) -> tuple[list[str], list[str]]:
    """Return the outputs to compare, and those left out because they jump.

    Beside a jump, the least shift in time would count as an error of the jump's whole size.
    """
    if patterns:
        return matching(patterns, subject.outputs, "output", "--compare"), []
    variables = subject.component.fmu.variables
    columns = {name: run.signals[subject.signal(name)] for name in subject.outputs}
    moving = {n: v for n, v in columns.items() if variables[n].type == "real" and np.ptp(v) > 0}
    if not moving:
        raise BadInputError(f"no real output of {subject.name} changes in this scenario")
    smooth = [n for n, v in moving.items() if abs(np.diff(v)).max() < _JUMP * abs(v).max()]
    return smooth or list(moving), [name for name in moving if smooth and name not in smooth]
