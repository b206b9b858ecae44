"""Builds the content of summary.json."""

import hashlib
import math
import platform
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from contactor_hil.fmus.version import TOOL

from ..master.run import Observations
from ..scenario.components import fingerprint
from ..scenario.experiment import Experiment
from ..scenario.metrics import METRICS
from .checks import judge
from .notes import notes_on
from .operations import list_operations, worst_metrics

FORMAT = 1


def summarise(
    experiment: Experiment,
    observed: Observations,
    failure: str | None,
    wall_seconds: float,
    provenance: dict[str, Any],
) -> dict[str, Any]:
    operations = list_operations(observed.operations, experiment)
    checks = judge(experiment, operations, observed.extremes)
    verdict = "passed" if all(check["passed"] for check in checks) else "failed"
    simulated = experiment.time(observed.tick)
    return {
        "format": FORMAT,
        "scenario": experiment.draft.name,
        "description": experiment.draft.description,
        "verdict": "invalid" if failure else verdict,
        "reason": failure,
        "metrics": worst_metrics(operations, experiment),
        "checks": checks,
        "operations": operations,
        "notes": list(notes_on(experiment, observed, failure)),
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
        "run": provenance,
    }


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
        "files": [{"name": name, "sha256": digest} for name, digest in _file_hashes(experiment)],
        "algorithm": experiment.algorithm,
        "components": dict(zip(names, components, strict=True)),
    }


def _file_hashes(experiment: Experiment) -> Iterator[tuple[str, str]]:
    for file in experiment.draft.files:
        with file.open("rb") as stream:
            yield file.name, hashlib.file_digest(stream, "sha256").hexdigest()
