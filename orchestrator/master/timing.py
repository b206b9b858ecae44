"""Reads a paced loop's account of its time, in seconds."""

from typing import Any

import numpy as np

from ..scenario.experiment import Experiment
from .layout import BUCKET_BITS, Histogram, Timing

_PERCENTILES = {"p50": 0.5, "p90": 0.9, "p99": 0.99, "p99.9": 0.999}
_NANOSECOND = 1e-9


def read_timing(timing: Timing, experiment: Experiment) -> dict[str, Any]:
    steps, bench = int(timing.steps), experiment.bench
    found: dict[str, Any] = {
        "clock": "virtual" if not experiment.is_realtime else "bench" if bench else "host",
        "steps": steps,
        "overruns": timing.overruns,
        "first_overrun_time": experiment.time(timing.first_overrun_tick)
        if timing.overruns
        else None,
        "last_lateness": _seconds(timing.last_lateness),
        "lateness": _distribution(timing.lateness, experiment),
    }
    if experiment.is_realtime:
        found["compute"] = _distribution(timing.compute, experiment)
        found["driver"] = _distribution(timing.driver, experiment)
        found["components"] = {
            component.name: {
                "mean": _seconds(tally.total / max(steps, 1)),
                "worst": _seconds(tally.worst),
            }
            for component, tally in zip(
                experiment.system.components, timing.components, strict=False
            )
        }
    return found


def _seconds(nanoseconds: float) -> float:
    return round(float(nanoseconds) * _NANOSECOND, 10)


def _lower_edge(bucket: int) -> int:
    shift = max((bucket >> BUCKET_BITS) - 1, 0)
    return (bucket - (shift << BUCKET_BITS)) << shift


def _distribution(histogram: Histogram, experiment: Experiment) -> dict[str, Any] | None:
    """A percentile is the upper edge of its bucket, so it is never too low."""
    counts, tally = np.array(histogram.buckets), histogram.tally
    if not (total := int(counts.sum())):
        return None
    reached = {
        name: int(np.searchsorted(counts.cumsum(), share * total))
        for name, share in _PERCENTILES.items()
    }
    return {
        "mean": _seconds(tally.total / total),
        **{name: _seconds(min(_lower_edge(k + 1), tally.worst)) for name, k in reached.items()},
        "worst": _seconds(tally.worst),
        "worst_time": experiment.time(tally.worst_tick),
        "histogram": [
            [_seconds(_lower_edge(k)), _seconds(_lower_edge(k + 1)), int(counts[k])]
            for k in map(int, np.flatnonzero(counts))
        ],
    }
