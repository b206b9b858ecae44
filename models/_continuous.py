"""Differential equations with hard stops and events, and the method that integrates them.

The method is itself written in the translatable subset, so the Python class and the generated
C run the same algorithm.
"""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import ClassVar, Literal, NamedTuple

from ._model import Model
from ._variables import Local, Parameter, Scalar

# Locates an event within a millionth of an internal step.
_BISECTIONS = 20
# Bounds the cost of a model that chatters: further events wait for the internal step's end.
_MOST_LOCATED_EVENTS = 32
# Keeps an indicator off zero after its event, where solvers cannot see it cross again.
_HYSTERESIS = 1e-12


class Stop(NamedTuple):
    """A hard stop for the body whose position and velocity states are named."""

    position: str
    velocity: str
    side: Literal["lower", "upper"]
    limit: float
    restitution: float = 0.0
    rest_speed: float = 1e-3


class Event(NamedTuple):
    """Calls `falling` when the indicator reaches zero from above, `rising` when it leaves."""

    indicator: float
    falling: Callable[[], None] | None = None
    rising: Callable[[], None] | None = None


class ContinuousModel(Model):
    """States and their derivatives, integrated by RK4 with stops and events located."""

    internal_step = Parameter(25e-6, "s", "longest internal integration step", min=1e-9)

    step_solves_equations = True

    _events_below = Local(0, "", "bit k is set while event k's indicator is at or below zero")
    _resting = Local(0, "", "in Model Exchange, bit k is set while a body rests on stop k")

    _state_elements: ClassVar[tuple[tuple[str, int | None], ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls._state_elements = tuple(
            (name, index)
            for name, variable in cls._variables.items()
            if variable.kind == "state"
            for index in (range(variable.size) if variable.size else (None,))
        )

    def __init__(self, **starts: Scalar | list[Scalar]) -> None:
        self.der = SimpleNamespace()
        for name, variable in self._variables.items():
            if variable.kind == "state":
                setattr(self.der, name, [0.0] * variable.size if variable.size else 0.0)
        super().__init__(**starts)

    def derivatives(self) -> None:
        """Assign `self.der.<state>` for every state. `outputs` has run just before."""

    def stops(self) -> tuple[Stop, ...]:
        return ()

    def events(self) -> tuple[Event, ...]:
        return ()

    def step(self, dt: float) -> None:
        count = max(1, math.ceil(dt / self.internal_step - 1e-6))
        start, length = self.time, dt / count
        for index in range(count):
            self.time = start + index * length
            self._integrate(length)

    def _arm(self) -> None:
        self._events_below = self._find_events_below()
        self._resting = self._find_resting()

    def _evaluate(self) -> None:
        self.outputs()
        self._hold_derivatives(self._resting)

    def _indicator_count(self) -> int:
        return len(self.stops()) + len(self.events())

    def _fill_indicators(self, indicators: list[float]) -> None:
        stops = self.stops()
        for k, stop in enumerate(stops):
            clearance = _away(stop, getattr(self, stop.position) - stop.limit)
            # A resting body's indicator tells when it has left.
            indicators[k] = _HYSTERESIS + (
                -abs(clearance) if self._resting & (1 << k) else clearance
            )
        for k, event in enumerate(self.events()):
            shift = -_HYSTERESIS if self._events_below & (1 << k) else _HYSTERESIS
            indicators[len(stops) + k] = event.indicator + shift

    def _handle_event(self) -> None:
        # A handler may move an indicator back across zero, which is an event too.
        for _ in range(_MOST_LOCATED_EVENTS):
            self._call_event_handlers()
            self._rebound()
            if self._find_events_below() == self._events_below:
                break
        self._resting = self._find_resting()

    def _integrate(self, length: float) -> None:
        before = [0.0] * len(self._state_elements)
        for located in range(_MOST_LOCATED_EVENTS + 1):
            start = self.time
            self._copy_to(before, self)
            self._runge_kutta(before, start, length)
            if not self._something_happened():
                return
            early, late = 0.0, length
            if located < _MOST_LOCATED_EVENTS:
                for _ in range(_BISECTIONS):
                    middle = 0.5 * (early + late)
                    self._runge_kutta(before, start, middle)
                    if self._something_happened():
                        late = middle
                    else:
                        early = middle
                self._runge_kutta(before, start, late)
            # Events come first, so that their handlers see the speed before an impact.
            self._call_event_handlers()
            self._rebound()
            length -= late
            if length <= 0.0:
                return

    def _runge_kutta(self, before: list[float], start: float, length: float) -> None:
        """Leave the model where one classical Runge-Kutta step from `before` ends."""
        size = len(self._state_elements)
        k1, k2, k3, k4 = [0.0] * size, [0.0] * size, [0.0] * size, [0.0] * size
        self._move(before, start, k1, 0.0)
        resting = self._find_resting()
        self._slopes(k1, resting)
        self._move(before, start, k1, 0.5 * length)
        self._slopes(k2, resting)
        self._move(before, start, k2, 0.5 * length)
        self._slopes(k3, resting)
        self._move(before, start, k3, length)
        self._slopes(k4, resting)
        for k in range(size):
            k1[k] = (k1[k] + 2.0 * (k2[k] + k3[k]) + k4[k]) * (1.0 / 6.0)
        self._move(before, start, k1, length)

    def _move(self, before: list[float], start: float, slopes: list[float], by: float) -> None:
        for k, (name, index) in enumerate(self._state_elements):
            if index is None:
                setattr(self, name, before[k] + by * slopes[k])
            else:
                getattr(self, name)[index] = before[k] + by * slopes[k]
        self.time = start + by
        self.outputs()

    def _slopes(self, slopes: list[float], resting: int) -> None:
        self._hold_derivatives(resting)
        self._copy_to(slopes, self.der)

    def _hold_derivatives(self, resting: int) -> None:
        """The derivatives, with no resting body accelerating into its stop."""
        self.derivatives()
        for k, stop in enumerate(self.stops()):
            if resting & (1 << k) and _away(stop, getattr(self.der, stop.velocity)) < 0.0:
                setattr(self.der, stop.velocity, 0.0)

    def _copy_to(self, vector: list[float], owner: object) -> None:
        for k, (name, index) in enumerate(self._state_elements):
            vector[k] = getattr(owner, name) if index is None else getattr(owner, name)[index]

    def _find_resting(self) -> int:
        resting = 0
        for k, stop in enumerate(self.stops()):
            if getattr(self, stop.position) == stop.limit and getattr(self, stop.velocity) == 0.0:
                resting |= 1 << k
        return resting

    def _find_events_below(self) -> int:
        below = 0
        for k, event in enumerate(self.events()):
            if event.indicator <= 0.0:
                below |= 1 << k
        return below

    def _something_happened(self) -> bool:
        for stop in self.stops():
            if _away(stop, getattr(self, stop.position) - stop.limit) < 0.0:
                return True
        return self._find_events_below() != self._events_below

    def _call_event_handlers(self) -> None:
        below = self._find_events_below()
        changed = below ^ self._events_below
        self._events_below = below
        for k, event in enumerate(self.events()):
            if event.falling is not None and changed & below & (1 << k):
                event.falling()
            if event.rising is not None and changed & ~below & (1 << k):
                event.rising()

    def _rebound(self) -> None:
        for stop in self.stops():
            if _away(stop, getattr(self, stop.position) - stop.limit) <= 0.0:
                setattr(self, stop.position, stop.limit)
                if _away(stop, getattr(self, stop.velocity)) < 0.0:
                    rebound = -stop.restitution * getattr(self, stop.velocity)
                    setattr(self, stop.velocity, 0.0 if abs(rebound) < stop.rest_speed else rebound)
        self.outputs()


def _away(stop: Stop, value: float) -> float:
    """A displacement, velocity or acceleration, counted positive away from the stop."""
    return value if stop.side == "lower" else -value
