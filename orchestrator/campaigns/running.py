"""Runs one case, and makes its record."""

import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from contactor_hil.fmus.errors import BadInputError

from ..checks.expectations import check_values
from ..files.quantities import MOST_TICKS
from ..master.failures import InvalidRunError
from ..results.display import check_line, formatted, relative_margin
from ..results.envelope import Envelope
from ..scenario.experiment import Experiment
from ..testing.contactor import CheckFailedError, Contactor
from .cases import Cases, Group, Values
from .procedures import PROCEDURES

# One line of cases.jsonl: see docs/reference/campaigns.md.
Record = dict[str, Any]
_SHOWN_AFTER_A_FAILURE = 0.05


@dataclass
class Outcome:
    """Of one run."""

    summary: dict[str, Any]
    experiment: Experiment
    envelope: Envelope | None
    measures: dict[str, float | None] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        return str(self.summary["verdict"])


def run_case(
    cases: Cases, number: int, plots: bool = False, out: Path | None = None
) -> tuple[Record, Outcome | None]:
    """With `out` it writes the files of a run. Of a search, the outcome is the closest failure."""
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
    try:
        if group.search:
            judged, shown = _search(group, varied, name, plots, out)
        else:
            shown = _run(group, varied, name, plots, out)
            judged = _judged(
                shown.summary["checks"],
                shown.summary["reason"],
                shown.summary["metrics"],
                shown.measures,
            )
    except BadInputError as error:
        judged = _judged([], str(error), {}, {})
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
    return {**about, "values": {}, **_judged([], reason, {}, {}), "seconds": 0.0}


def _judged(
    checks: list[dict[str, Any]],
    invalid: str | None,
    metrics: dict[str, Any],
    measures: dict[str, Any],
) -> Record:
    failed = [check for check in checks if not check["passed"]]
    margins = [margin for margin in map(relative_margin, checks) if margin is not None]
    return {
        "verdict": "invalid" if invalid else "failed" if failed else "passed",
        "reason": invalid or (check_line(failed[0]) if failed else None),
        "margin": min(margins, default=None),
        "metrics": {**metrics, **measures},
        "failed_checks": failed,
    }


def _run(group: Group, varied: Values, name: str, plots: bool, out: Path | None) -> Outcome:
    experiment, arguments = group.prepared(varied)
    experiment.draft.name, experiment.draft.description = name, group.source
    if out is None:
        experiment = replace(experiment, recorded=[], record_every=MOST_TICKS)
    measures: dict[str, float | None] = (
        dict.fromkeys(PROCEDURES[group.test].measures) if group.test else {}
    )
    with Contactor._of(experiment, out, plots, None if out else {}) as contactor:
        with suppress(InvalidRunError):
            try:
                if group.test:
                    measures.update(PROCEDURES[group.test].run(contactor, **arguments) or {})
                else:
                    contactor.advance()
            except CheckFailedError:
                contactor.advance(_SHOWN_AFTER_A_FAILURE)
        for expected in group.expectations:
            if expected.name in measures:
                seen = [(measures[expected.name], None)]
                contactor._checks.append(check_values(expected, seen, "the test did not finish"))
        summary = contactor.finish().summary
    return Outcome(summary, experiment, contactor._recording.envelope, measures)


def _search(
    group: Group, varied: Values, name: str, plots: bool, out: Path | None
) -> tuple[Record, Outcome]:
    """Bisects between a value that passes and one that fails."""
    search = group.search
    assert search is not None

    def probe(value: float, folder: Path | None = None) -> Outcome:
        chosen = search.knob.at(value, search.place)
        title = f"{name} at {search.knob.name}={chosen.label}"
        return _run(group, [*varied, (search.knob, chosen)], title, plots, folder)

    (good, passing), (bad, failing) = ((end, probe(end)) for end in search.ends)
    while (passing.verdict, failing.verdict) == ("passed", "failed") and abs(
        good - bad
    ) > search.resolution:
        middle = float(search.knob.at((good + bad) / 2, search.place).number or 0)
        if (outcome := probe(middle)).verdict == "passed":
            good, passing = middle, outcome
        else:
            bad, failing = middle, outcome
    if passing.verdict != "passed":
        bad, failing = good, passing
    shown = probe(bad, out) if out else failing
    if invalid := next((o for o in (passing, failing) if o.verdict == "invalid"), None):
        return _judged(
            [], f"{invalid.summary['scenario']}: {invalid.summary['reason']}", {}, {}
        ), shown
    if passing.verdict != "passed":
        record = _judged(passing.summary["checks"], None, {}, {"threshold": None})
        return {
            **record,
            "reason": f"it fails where the search starts: {record['reason']}",
        }, shown
    threshold, note = good, ""
    if failing.verdict == "passed":
        threshold = search.ends[1]
        note = (
            f"it passes over the whole search, to {formatted(threshold, search.knob.variable.unit)}"
        )
    checks = [
        {**check_values(expected, [(threshold, None)], ""), "note": note}
        for expected in group.expectations
        if expected.name == "threshold"
    ]
    undecided = None
    if note and any(_lies_beyond(check, search.ends) for check in checks):
        undecided = f"{note}, so the threshold cannot be held against its limit. Search further"
    measures = {**passing.measures, "threshold": threshold}
    record = _judged(checks, undecided, passing.summary["metrics"], measures)
    return {
        **record,
        "reason": record["reason"] or note or None,
        "is_open_ended": bool(note),
    }, shown


def _lies_beyond(check: dict[str, Any], ends: tuple[float, float]) -> bool:
    """Whether a threshold somewhere past the search's end could be on either side of a limit."""
    limits = (limit for limit in (check["min"], check["max"]) if limit is not None)
    far = check["max" if ends[1] > ends[0] else "min"]
    return far == ends[1] or any((limit - ends[1]) * (ends[1] - ends[0]) > 0 for limit in limits)
