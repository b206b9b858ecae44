"""Builds the content of summary.json."""

import hashlib
import math
import platform
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from contactor_hil.fmus.version import TOOL

from ..checks.expectations import Check, judge
from ..checks.operations import list_operations, worst_metrics
from ..master.run import Observations
from ..product.metrics import METRICS
from ..scenario.components import fingerprint
from ..scenario.experiment import Experiment
from .notes import notes_on
from .pacing import bench_notes, bench_section, overspent, realtime_section, undecided

FORMAT = 1


def summarise(
    experiment: Experiment,
    observed: Observations,
    failure: str | None,
    provenance: dict[str, Any],
    earlier_checks: Sequence[Check] = (),
) -> dict[str, Any]:
    operations = list_operations(observed.operations, experiment)
    checks = [*earlier_checks, *judge(experiment, operations, observed.extremes)]
    verdict = "passed" if all(check["passed"] for check in checks) else "failed"
    simulated, wall_seconds = experiment.time(observed.tick), observed.wall_seconds
    realtime = realtime_section(experiment, observed.realtime)
    bench = bench_section(experiment, observed.bench)
    notes = [*bench_notes(experiment, bench), *notes_on(experiment, observed, failure)]
    failure = failure or overspent(realtime) or undecided(checks, operations)
    failure = failure or _unmet_precondition(experiment, observed)
    return {
        "format": FORMAT,
        "scenario": experiment.draft.name,
        "description": experiment.draft.description,
        "verdict": "invalid" if failure else verdict,
        "reason": failure,
        "metrics": worst_metrics(operations, experiment),
        "checks": checks,
        "operations": operations,
        "notes": notes,
        "units": {
            **{name: metric.unit for name, metric in METRICS.items()},
            "time": "s",
            **{signal.name: signal.variable.unit for signal in experiment.recorded},
        },
        "timing": {
            "step": float(experiment.step),
            "steps": observed.tick,
            "simulated_time": simulated,
            "wall_time": wall_seconds,
            "real_time_factor": simulated / wall_seconds if wall_seconds else None,
        },
        "realtime": realtime,
        "bench": bench,
        "run": provenance,
    }


def _unmet_precondition(experiment: Experiment, observed: Observations) -> str | None:
    pairs = zip(experiment.events, observed.firings, strict=False)
    for event, firings in pairs:
        if event.is_required and not firings:
            return f"a precondition was not met: the required event at {event.place} never fired"
    return None


def provenance_of(experiment: Experiment) -> dict[str, Any]:
    """What is run. Taken at the start, since files may change while a run lasts."""
    starts = {signal.slot: value for signal, value in experiment.starts}
    components: list[dict[str, Any]] = [
        {
            "source": component.source.text,
            "model": component.fmu.model_name,
            "tool": component.fmu.tool,
            "guid": component.fmu.token,
            "sha256": fingerprint(component),
            "fmi": component.fmu.version,
            "solver": component.solver,
            "step": experiment.time(component.period),
            "parameters": {},
        }
        for component in experiment.system.components
    ]
    for signal in experiment.system.signals.values():
        variable = signal.variable
        if variable.causality == "parameter" or signal.slot in starts:
            value = starts.get(signal.slot, variable.start)
            if isinstance(value, float) and not math.isfinite(value):
                value = str(value)
            components[signal.component]["parameters"][variable.name] = variable.typed(value)
    names = (component.name for component in experiment.system.components)
    return {
        "tool": TOOL,
        "python": platform.python_version(),
        "platform": f"{platform.system()} {platform.machine()}",
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "files": [{"name": f.name, "sha256": _sha256(f)} for f in experiment.draft.files],
        "algorithm": experiment.algorithm,
        "parameters": {name: text.value for name, text in experiment.draft.parameters.items()},
        "faults": {signal.name: value for signal, value in experiment.faults},
        "roles": {name: role.signal.name for name, role in experiment.roles.items()},
        "card": _card(experiment),
        "components": dict(zip(names, components, strict=True)),
    }


def _card(experiment: Experiment) -> dict[str, str] | None:
    virtual, card = experiment.bench and experiment.bench.virtual, experiment.draft.card
    if not (virtual and virtual.card and card):
        return None
    return {"source": card.source.text, "sha256": _sha256(Path(virtual.card.library))}


def _sha256(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
