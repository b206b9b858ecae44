"""All that a run found, and its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from ..master.messages import Applied, Observations
from ..master.timing import Pacing
from ..product.operations import Operation, worst_metrics
from ..product.ratings import USUAL_LIMITS
from ..scenario.experiment import Experiment
from .bench_use import BenchUse
from .check import Check
from .coupling import CouplingDoubts
from .expectations import judge_expectations
from .firmware_use import FirmwareUse, is_about_a_watchdog
from .measures import Measured
from .monitor import Tally
from .notes import notes_on, notes_on_limits
from .pacing import overspent, undecided, undecided_times
from .requirements import RequirementResult, judge_requirements
from .step_error import StepCheck
from .vacuity import blind_expectations, unmet_precondition, without_blind_passes

Verdict = Literal["passed", "failed", "invalid"]


@dataclass(frozen=True)
class Findings:
    """What one run of an experiment showed."""

    experiment: Experiment
    # Why the run is invalid, if it is.
    reason: str | None
    # The reason is a crash, a hang or a fault that the firmware's card has reported.
    has_crashed: bool
    checks: list[Check]
    requirements: list[RequirementResult]
    operations: list[Operation]
    # The worst value of each over all operations, and then that of each measure.
    metrics: dict[str, float | None]
    notes: list[str]
    steps: int
    wall_time: float
    pacing: Pacing | None
    bench: BenchUse | None
    firmware: FirmwareUse
    step_check: StepCheck | None = None
    applied: Applied = field(default_factory=Applied)

    @property
    def name(self) -> str:
        return self.experiment.scenario.name

    @property
    def verdict(self) -> Verdict:
        return verdict_of(self.failures, self.reason)

    @property
    def failures(self) -> list[str]:
        """A sentence for each check and requirement that failed."""
        return failures_in(self.checks, self.requirements)

    @property
    def simulated_time(self) -> float:
        return self.experiment.time(self.steps)

    @property
    def real_time_factor(self) -> float | None:
        return self.simulated_time / self.wall_time if self.wall_time else None

    def with_coupling(self, doubts: CouplingDoubts, check: StepCheck | None) -> "Findings":
        """These findings, with the coupling's error. A measurement of it replaces a guess."""
        notes = [f"T{check.sentence()[1:]}."] if check and not check.objection else []
        return replace(
            self,
            reason=self.reason or doubts.reason or (check and check.objection) or None,
            notes=[*self.notes, *(notes if check else doubts.notes)],
            step_check=check,
        )

    def unless_unchecked(self) -> "Findings":
        """These findings, made invalid if they hold no check and no requirement that passed."""
        is_checked = self.checks or any(r.verdict == "passed" for r in self.requirements)
        if is_checked or self.verdict != "passed":
            return self
        why = "it expects nothing. Give it `expect`, `requirements` or a `test`"
        if self.requirements:
            why = f"none of its requirements was decided. {self.requirements[0].sentence()}"
        return replace(self, reason=f"nothing was checked, as {why}")


def failures_in(checks: Sequence[Check], requirements: Sequence[RequirementResult]) -> list[str]:
    return [found.sentence() for found in failed_among(checks, requirements)]


def failed_among(
    checks: Sequence[Check], requirements: Sequence[RequirementResult]
) -> list[Check | RequirementResult]:
    missed = sorted((r for r in requirements if r.verdict == "failed"), key=lambda r: r.time or 0)
    failed = [check for check in checks if not check.passed]
    # A reset by the watchdog is usually the cause of the other failures, so it leads.
    resets = [check for check in failed if is_about_a_watchdog(check)]
    others = (check for check in failed if check not in resets)
    return [*resets, *missed, *others]


def verdict_of(failures: Sequence[str], invalid_because: str | None) -> Verdict:
    if invalid_because:
        return "invalid"
    return "failed" if failures else "passed"


def bench_use(experiment: Experiment, observed: Observations) -> BenchUse | None:
    card = experiment.scenario.card
    if experiment.bench is None:
        return None
    return BenchUse(experiment.bench, card.source.text if card else None, observed.device or {})


def judge(
    experiment: Experiment,
    observed: Observations,
    operations: list[Operation],
    measured: Mapping[str, Measured],
    tallies: Sequence[Tally],
    earlier_checks: Sequence[Check],
    firmware: FirmwareUse,
    failure: str | None,
    is_one_of_many: bool,
) -> Findings:
    """Gives a run its verdict.

    `earlier_checks` were made while it lasted, and `failure` is why it ended early.
    In a run that `is_one_of_many`, a requirement may be left for another run to exercise.
    """
    expected = judge_expectations(experiment, operations, measured, observed.extremes)
    checks = [*earlier_checks, *expected, *firmware.unexpected_resets(earlier_checks, expected)]
    bench = bench_use(experiment, observed)
    lateness = observed.pacing and observed.pacing.lateness
    doubt = lateness.worst if bench and lateness else 0.0
    requirements = judge_requirements(experiment, tallies, failure is not None, doubt)
    requirements = without_blind_passes(requirements, experiment, observed)
    left_open = [] if failure else [result for result in requirements if result.is_open]
    needed = [result for result in left_open if not (result.optional or is_one_of_many)]
    reason = (
        failure
        or overspent(observed.pacing, experiment.budget)
        or (
            undecided(checks, operations) or undecided_times(checks, measured, doubt)
            if bench
            else None
        )
        or unmet_precondition(experiment, observed)
    )
    # A failure often keeps other requirements from being exercised, and it is what matters.
    if not (reason or failures_in(checks, requirements)):
        blind = blind_expectations(experiment, observed, operations)
        reason = needed[0].sentence() if needed else next(blind, None)
    notes = [*(bench.notes() if bench else ()), *notes_on(experiment, observed, failure)]
    notes += firmware.notes()
    metrics = worst_metrics(operations, experiment.roles)
    if not is_one_of_many:
        notes += notes_on_limits(experiment.scenario, metrics, {check.name for check in checks})
        unread = (
            USUAL_LIMITS.keys()
            & experiment.scenario.parameters.keys() - experiment.scenario.filled_names
        )
        notes += (f"{name} is given, but nothing in this run reads it." for name in sorted(unread))
    notes += (
        f"{result.sentence()}." for result in left_open if result.optional and not is_one_of_many
    )
    return Findings(
        experiment=experiment,
        reason=reason,
        has_crashed=observed.has_crashed,
        checks=checks,
        operations=operations,
        metrics=metrics | {n: m.worst for n, m in measured.items()},
        notes=notes,
        requirements=requirements,
        steps=observed.tick,
        wall_time=observed.wall_seconds,
        pacing=observed.pacing,
        bench=bench,
        firmware=firmware,
    )
