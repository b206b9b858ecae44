"""Reads a paced loop's account of its time, in seconds."""

from dataclasses import dataclass

import numpy as np

from ..scenario.experiment import Experiment
from .layout import BUCKET_BITS, Histogram, Timing
from .privileges import Granted

PERCENTILES = {"p50": 0.5, "p90": 0.9, "p99": 0.99, "p99.9": 0.999}
_NANOSECOND = 1e-9


@dataclass(frozen=True)
class Distribution:
    """How a duration was spread over the steps of a run."""

    mean: float
    # Each is the upper edge of its bucket, so it is never too low.
    percentiles: dict[str, float]
    worst: float
    worst_time: float
    # The lower edge, upper edge and count of each bucket that is not empty.
    histogram: list[tuple[float, float, int]]


@dataclass(frozen=True)
class Pacing:
    """How well a paced loop kept to its clock. A duration that was never measured is None."""

    steps: int
    overruns: int
    first_overrun_time: float | None
    last_lateness: float
    lateness: Distribution | None
    # These three are measured only in real time. A component has its mean and its worst time.
    compute: Distribution | None
    driver: Distribution | None
    components: dict[str, tuple[float, float]]
    granted: Granted | None


def read_pacing(timing: Timing, experiment: Experiment, granted: Granted | None) -> Pacing:
    steps, is_real = int(timing.steps), experiment.is_realtime
    tallies = zip(experiment.system.components, timing.components, strict=False) if is_real else ()
    return Pacing(
        steps=steps,
        overruns=timing.overruns,
        first_overrun_time=experiment.time(timing.first_overrun_tick) if timing.overruns else None,
        last_lateness=_seconds(timing.last_lateness),
        lateness=_distribution(timing.lateness, experiment),
        compute=_distribution(timing.compute, experiment) if is_real else None,
        driver=_distribution(timing.driver, experiment) if is_real else None,
        components={
            component.name: (_seconds(tally.total / max(steps, 1)), _seconds(tally.worst))
            for component, tally in tallies
        },
        granted=granted,
    )


def _seconds(nanoseconds: float) -> float:
    return round(float(nanoseconds) * _NANOSECOND, 10)


def _lower_edge(bucket: int) -> int:
    shift = max((bucket >> BUCKET_BITS) - 1, 0)
    return (bucket - (shift << BUCKET_BITS)) << shift


def _distribution(histogram: Histogram, experiment: Experiment) -> Distribution | None:
    counts, tally = np.array(histogram.buckets), histogram.tally
    if not (total := int(counts.sum())):
        return None
    reached = {n: int(np.searchsorted(counts.cumsum(), s * total)) for n, s in PERCENTILES.items()}
    return Distribution(
        mean=_seconds(tally.total / total),
        percentiles={n: _seconds(min(_lower_edge(k + 1), tally.worst)) for n, k in reached.items()},
        worst=_seconds(tally.worst),
        worst_time=experiment.time(tally.worst_tick),
        histogram=[
            (_seconds(_lower_edge(k)), _seconds(_lower_edge(k + 1)), int(counts[k]))
            for k in map(int, np.flatnonzero(counts))
        ],
    )
