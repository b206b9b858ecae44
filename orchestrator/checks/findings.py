"""All that a run found, and its verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ..master.run import Observations
from ..master.timing import Pacing
from ..product.operations import Operation, worst_metrics
from ..scenario.experiment import Experiment
from .bench_use import BenchUse
from .check import Check
from .expectations import judge_expectations
from .notes import notes_on
from .pacing import overspent, undecided

Verdict = Literal["passed", "failed", "invalid"]


@dataclass(frozen=True)
class Findings:
    """What one run of an experiment showed."""

    experiment: Experiment
    # Why the run is invalid, if it is.
    reason: str | None
    checks: list[Check]
    operations: list[Operation]
    # The worst value of each over all operations.
    metrics: dict[str, float | None]
    notes: list[str]
    steps: int
    wall_time: float
    pacing: Pacing | None
    bench: BenchUse | None

    @property
    def name(self) -> str:
        return self.experiment.scenario.name

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.checks, self.reason)

    @property
    def simulated_time(self) -> float:
        return self.experiment.time(self.steps)

    @property
    def real_time_factor(self) -> float | None:
        return self.simulated_time / self.wall_time if self.wall_time else None


def verdict_of(checks: Sequence[Check], invalid_because: str | None) -> Verdict:
    if invalid_because:
        return "invalid"
    return "passed" if all(check.passed for check in checks) else "failed"


def bench_use(experiment: Experiment, observed: Observations) -> BenchUse | None:
    card = experiment.scenario.card
    if experiment.bench is None:
        return None
    return BenchUse(experiment.bench, card.source.text if card else None, observed.device or {})


def judge(
    experiment: Experiment,
    observed: Observations,
    operations: list[Operation],
    earlier_checks: Sequence[Check],
    failure: str | None,
) -> Findings:
    """`earlier_checks` were made while the run lasted, and `failure` is why it ended early."""
    checks = [*earlier_checks, *judge_expectations(experiment, operations, observed.extremes)]
    bench = bench_use(experiment, observed)
    reason = (
        failure
        or overspent(observed.pacing, experiment.budget)
        or (undecided(checks, operations) if bench else None)
        or _unmet_precondition(experiment, observed)
    )
    return Findings(
        experiment=experiment,
        reason=reason,
        checks=checks,
        operations=operations,
        metrics=worst_metrics(operations, experiment.roles),
        notes=[*(bench.notes() if bench else ()), *notes_on(experiment, observed, failure)],
        steps=observed.tick,
        wall_time=observed.wall_seconds,
        pacing=observed.pacing,
        bench=bench,
    )


def _unmet_precondition(experiment: Experiment, observed: Observations) -> str | None:
    for event, firings in zip(experiment.events, observed.firings, strict=False):
        if event.is_required and not firings:
            return f"a precondition was not met: the required event at {event.place} never fired"
    return None
