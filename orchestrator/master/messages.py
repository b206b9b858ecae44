"""What passes between a run and its caller."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..scenario.system import Signal
from .layout import Extremes
from .timing import Pacing


@dataclass(frozen=True)
class Observations:
    """What the loop itself has measured so far."""

    tick: int
    # For each of the experiment's bounded signals.
    extremes: list[Extremes]
    # The tick at which each of its events first fired, if it did.
    first_firings: list[int | None]
    # The components' latest messages, each with the component's name.
    log: list[tuple[str, str]]
    wall_seconds: float = 0.0
    pacing: Pacing | None = None
    # The device's own report.
    device: dict[str, Any] | None = None
    # The slots for which a caller has scheduled a change.
    scheduled: frozenset[int] = frozenset()
    # The worker has crashed or hung, or a component that is the user's program has failed.
    has_crashed: bool = False


class Change(NamedTuple):
    """A new value for a signal. `delay` counts ticks from the start of its schedule."""

    delay: int
    signal: Signal
    value: float
    ramp: int = 0


class Arrival(NamedTuple):
    """Where a wait ended, and its condition's signal or margin there."""

    tick: int
    value: float = 0.0


class Applied(NamedTuple):
    """The first changes of a run, in their order, and how many more were made."""

    changes: Sequence[Change] = ()
    unlisted: int = 0
