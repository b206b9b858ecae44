"""Runs one case, and makes its record."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from contactor_hil.fmus.errors import BadInputError

from ..checks.check import Check, check_values
from ..checks.findings import Findings, failures_in, verdict_of
from ..checks.firmware_use import is_about_a_watchdog
from ..checks.requirements import RequirementResult
from ..files.formatting import formatted
from ..files.quantities import MOST_TICKS
from ..master.debugger import ABANDONED
from ..master.failures import InvalidRunError
from ..results.code_coverage import CODE_COVERAGE
from ..results.envelope import Envelope
from ..scenario.experiment import require_stop, to_its_stop
from ..simulation.runner import Keeping, Runner
from ..simulation.simulation import facade
from ..testing.checking import CheckFailedError
from ..testing.contactor import Contactor
from .cases import Cases, Group, Values
from .procedures import PROCEDURES

# One line of cases.jsonl: see docs/reference/campaigns.md.
Record = dict[str, Any]
Measures = dict[str, float | None]
_SHOWN_AFTER_A_FAILURE = 0.05


@dataclass
class CaseRun:
    """What one run of a case produced."""

    findings: Findings
    envelope: Envelope | None
    # What its test procedure measured, beside the metrics.
    measures: Measures


def run_case(
    cases: Cases, number: int, plots: bool = False, out: Path | None = None
) -> tuple[Record, CaseRun | None]:
    """Gives the case's record and its run, which for a search is the closest failure.

    With `out` it writes the files of that run.
    """
    position, index = cases.locate(number)
    group, started = cases.groups[position], time.perf_counter()
    varied, name = group.varied(index), group.case_name(index)
    record: Record = {
        "number": number,
        "suite": group.suite,
        "group": group.name,
        "name": name,
        "values": {
            knob.name: c.label if c.number is None or knob.variable.items else c.number
            for knob, c in varied
        },
    }
    shown = None
    reached: dict[str, str] = {}

    def run_with(values: Values, title: str, folder: Path | None) -> CaseRun:
        done = _run(group, values, title, plots, folder)
        for key, marks in done.findings.firmware.reached.items():
            reached[key] = f"{int(reached.get(key, '0'), 16) | int(marks, 16):x}"
        if done.findings.reason == ABANDONED and out is None:
            raise KeyboardInterrupt
        return done

    try:
        if group.search:
            judged, shown = _search(group, varied, name, run_with, out)
        else:
            shown = run_with(varied, name, out)
            found = shown.findings
            judged = _judged(
                found.checks, found.reason, found.metrics | shown.measures, found.requirements
            )
    except BadInputError as error:
        judged = _judged([], str(error), {})
    judged["notes"] = shown.findings.notes if shown else []
    if reached:
        judged[CODE_COVERAGE] = reached
    return {**record, **judged, "seconds": round(time.perf_counter() - started, 4)}, shown


def lost_case(cases: Cases, number: int, reason: str) -> Record:
    position, index = cases.locate(number)
    group = cases.groups[position]
    about = {
        "number": number,
        "suite": group.suite,
        "group": group.name,
        "name": group.case_name(index),
    }
    return {**about, "values": {}, **_judged([], reason, {}), "notes": [], "seconds": 0.0}


def _judged(
    checks: Sequence[Check],
    invalid: str | None,
    metrics: Measures,
    requirements: Sequence[RequirementResult] = (),
) -> Record:
    failures = failures_in(checks, requirements)
    margins = [*(c.relative_margin for c in checks), *(r.relative_margin for r in requirements)]
    # The summary has these once for all cases.
    results = [
        {k: v for k, v in vars(r).items() if k not in ("text", "optional")} for r in requirements
    ]
    return {
        "verdict": verdict_of(failures, invalid),
        "reason": invalid or next(iter(failures), None),
        "margin": min((margin for margin in margins if margin is not None), default=None),
        "metrics": metrics,
        "failed_checks": [asdict(check) for check in checks if not check.passed],
        "requirements": results,
    }


def _run(group: Group, varied: Values, name: str, plots: bool, out: Path | None) -> CaseRun:
    experiment, arguments = group.prepared(varied)
    named = replace(experiment.scenario, name=name, description=group.source)
    experiment = replace(experiment, scenario=named)
    experiment = experiment if group.test else to_its_stop(experiment)
    keeping = Keeping.for_user(out, plots)
    if out is None:
        experiment = replace(experiment, recorded=[], record_every=MOST_TICKS)
        keeping = Keeping(plots=plots, only_the_end=not (plots or group.test))
    procedure = PROCEDURES[group.test] if group.test else None
    measures: Measures = dict.fromkeys(procedure.measures if procedure else ())
    with Runner(experiment, keeping, is_one_of_many=True) as runner:
        with suppress(InvalidRunError):
            try:
                if procedure:
                    measures.update(
                        procedure.run(facade(Contactor, runner), runner, **arguments) or {}
                    )
                else:
                    runner.advance_to(require_stop(experiment))
            except CheckFailedError:
                runner.advance_to(runner.tick_after(_SHOWN_AFTER_A_FAILURE))
        for expected in group.expectations:
            if expected.name in measures:
                seen = [(measures[expected.name], None)]
                runner.checks.append(check_values(expected, seen, "the test did not finish"))
        outcome = runner.finish(needs_a_check=True)
    return CaseRun(outcome.findings, outcome.envelope, measures)


def _search(
    group: Group,
    varied: Values,
    name: str,
    run_with: Callable[[Values, str, Path | None], CaseRun],
    out: Path | None,
) -> tuple[Record, CaseRun]:
    """Bisects between a value that passes and one that fails."""
    search = group.search
    assert search is not None
    # An expiry is a fault at any value, so it must not pass for the threshold.
    expired: list[tuple[float, CaseRun]] = []

    def probe(value: float, folder: Path | None = None) -> CaseRun:
        chosen = search.knob.at(value, search.place)
        title = f"{name} at {search.knob.name}={chosen.label}"
        run = run_with([*varied, (search.knob, chosen)], title, folder)
        if any(is_about_a_watchdog(check) and not check.passed for check in run.findings.checks):
            expired.append((value, run))
        return run

    (good, passing), (bad, failing) = ((end, probe(end)) for end in search.ends)
    first = passing.findings
    while (passing.findings.verdict, failing.findings.verdict) == ("passed", "failed") and abs(
        good - bad
    ) > search.resolution:
        middle = float(search.knob.at((good + bad) / 2, search.place).number or 0)
        if (outcome := probe(middle)).findings.verdict == "passed":
            good, passing = middle, outcome
        else:
            bad, failing = middle, outcome
    if passing.findings.verdict != "passed":
        bad, failing = good, passing
    if expired:
        bad, failing = expired[0]
    shown = probe(bad, out) if out else failing
    runs = (passing.findings, failing.findings)
    if invalid := next((found for found in runs if found.reason), None):
        return _judged([], f"{invalid.name}: {invalid.reason}", {}), shown
    if expired:
        checks = [check for check in failing.findings.checks if is_about_a_watchdog(check)]
        record = _judged(checks, None, {"threshold": None})
        return {**record, "reason": f"{failing.findings.name}: {record['reason']}"}, shown
    if passing.findings.verdict != "passed":
        record = _judged(
            passing.findings.checks, None, {"threshold": None}, passing.findings.requirements
        )
        return {
            **record,
            "reason": f"it fails where the search starts: {record['reason']}",
        }, shown
    last = failing.findings if failing.findings.verdict == "passed" else passing.findings
    if unshown := _left_unshown(last, first, failing.findings):
        why = f"{last.name}: {unshown.sentence()}, so this value cannot count as one that passes"
        return _judged([], why, {}), shown
    threshold, note = good, ""
    if failing.findings.verdict == "passed":
        threshold = search.ends[1]
        note = (
            f"it passes over the whole search, to {formatted(threshold, search.knob.variable.unit)}"
        )
    checks = [
        replace(check_values(expected, [(threshold, None)]), note=note)
        for expected in group.expectations
        if expected.name == "threshold"
    ]
    undecided = None
    if note and any(_lies_beyond(check, search.ends) for check in checks):
        undecided = f"{note}, so the threshold cannot be held against its limit. Search further"
    measures = {**passing.measures, "threshold": threshold}
    record = _judged(
        checks, undecided, passing.findings.metrics | measures, passing.findings.requirements
    )
    return {
        **record,
        "reason": record["reason"] or note or None,
        "is_open_ended": bool(note),
    }, shown


def _left_unshown(last: Findings, first: Findings, beyond: Findings) -> RequirementResult | None:
    """Finds a requirement that the last passing run of a search got past only by leaving it open.

    Where checks decide the search, a requirement need not be exercised at every value.
    """
    runs = zip(last.requirements, first.requirements, beyond.requirements, strict=False)
    for result, at_first, further in runs:
        is_needed = not last.checks or result.verdict == "undecided"
        was_lost = at_first.verdict == "passed" and is_needed
        if result.is_open and not result.optional and (was_lost or further.verdict == "failed"):
            return result
    return None


def _lies_beyond(check: Check, ends: tuple[float, float]) -> bool:
    """Whether a threshold somewhere past the search's end could be on either side of a limit."""
    limits = (limit for limit in (check.min, check.max) if limit is not None)
    far = check.max if ends[1] > ends[0] else check.min
    return far == ends[1] or any((limit - ends[1]) * (ends[1] - ends[0]) > 0 for limit in limits)
