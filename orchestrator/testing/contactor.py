"""The verbs of a firmware test."""

import math

from contactor_hil.fmus.errors import BadInputError, Place, located, unknown

from ..checks.expectations import Check, check_metric, check_values
from ..checks.operations import list_operations
from ..files.document import Text
from ..files.quantities import Value, radians
from ..master.run import Arrival
from ..results.display import check_line, formatted
from ..scenario.events import OUTSIDE, Condition, resolve_condition
from ..scenario.faults import INPUT_FAULTS, MODEL_FAULTS
from ..scenario.observation import Expectation, resolve_expectation
from ..scenario.system import HOLDING, Signal
from ..simulation.simulation import Simulation

Time = float | str
_MOST_PASSED_CHECKS = 1000


class CheckFailedError(AssertionError):
    """The contactor did not do what a test expects. `check` is as in summary.json."""

    def __init__(self, check: Check) -> None:
        super().__init__(check_line(check))
        self.check = check


class Contactor(Simulation):
    """A `Simulation` with the verbs of a firmware test. The same test runs on every controller."""

    @property
    def is_closed(self) -> bool:
        return bool(self.get(self._role("contacts").name))

    @property
    def is_holding(self) -> bool:
        return bool(self.get(HOLDING))

    def power_on(self, voltage: Value | None = None, frequency: Value | None = None) -> None:
        """Switch the supply on, by default as it is set. A frequency of 0 is DC."""
        given = {"supply_voltage": voltage, "supply_frequency": frequency, "supply_on": True}
        changes = (self._changes(f"ecc.{n}", v)[0] for n, v in given.items() if v is not None)
        self._live().schedule(list(changes))

    def power_off(self) -> None:
        self.set("ecc.supply_on", False)

    def plc_on(self) -> None:
        self.set("controller.plc_on", True)

    def plc_off(self) -> None:
        self.set("controller.plc_on", False)

    def wait_until(self, condition: str, within: Time = "2 s", *, note: str = "") -> float:
        """Gives the time at which the condition held, or fails the test."""
        __tracebackhide__ = True
        goal = resolve_condition(condition, self._experiment.system)
        span = self._ticks(within, "within")
        arrival = self._advance_to(self._live().tick + span, goal)
        limits = {
            "min": goal.threshold if goal.comparison in (">", ">=", "==") else None,
            "max": goal.threshold if goal.comparison in ("<", "<=", "==") else None,
        }
        if goal.signal.variable.type == "boolean" and goal.comparison == "!=":
            limits = {"min": 1 - goal.threshold, "max": 1 - goal.threshold}
        wish = note or f"`{condition}` must hold"
        check = self._check_at(
            Expectation(goal.signal.name, goal.signal, goal.signal.variable.unit, **limits),
            arrival,
            f"{wish} within {formatted(self._experiment.time(span), 's')}",
        )
        self._keep({**check, "passed": goal.holds(arrival.value), "margin": None})
        return self._experiment.time(arrival.tick)

    def wait_until_closed(self, within: Time = "2 s") -> float:
        __tracebackhide__ = True
        return self.wait_until(self._role("contacts").name, within, note="it must close")

    def wait_until_open(self, within: Time = "2 s") -> float:
        __tracebackhide__ = True
        return self.wait_until(f"not {self._role('contacts').name}", within, note="it must open")

    def wait_until_holding(self, within: Time = "2 s") -> float:
        """Until the contacts are closed, and the current has been low for 100 ms."""
        __tracebackhide__ = True
        return self.wait_until(HOLDING, within, note="it must close and reach its hold phase")

    def dip(self, level: Value, duration: Time, angle: Value | None = None) -> None:
        """Give the supply this share of its voltage, and return when that is over.

        With an angle, it starts at that point on the wave. The contactor must be holding.
        """
        self._advance_to(self._start_dip(level, duration, angle))

    def _start_dip(self, level: Value, duration: Time, angle: Value | None) -> int:
        """Gives the tick at which it ends."""
        changes = self._changes("ecc.supply_level", level, duration=duration)
        if not self.is_holding:
            raise self._live().invalidate(
                f"a precondition was not met: a dip was to start at {self.time:.9g} s, but the "
                "contactor was not holding"
            )
        wave = self._wave_ticks(angle) if angle is not None else (0.0, 0.0)
        return self._live().schedule(changes, *wave) + changes[-1].delay

    def _wave_ticks(self, angle: Value) -> tuple[float, float]:
        """A tick at which the supply has this angle, and its period."""
        with located(None, "angle"):
            if abs(wanted := radians(str(angle))) > math.tau:
                raise BadInputError(f"{angle} is more than a turn. For degrees, write `90 deg`")
        if not (frequency := self.get("ecc.supply_frequency")):
            return 0.0, 0.0
        period, run = 1 / (frequency * float(self._experiment.step)), self._live()
        turned, tick = self.get("ecc.supply_angle"), None
        # A loop that runs in real time may step between the two reads.
        while tick != run.tick:
            tick, turned = run.tick, self.get("ecc.supply_angle")
        return tick + (wanted - turned - self.get("ecc.supply_phase")) / math.tau * period, period

    def inject(self, fault: str, value: Value = True, duration: Time | None = None) -> None:
        """Start a fault, such as `coil_open` or `controller.i_mon.offset`. It does not wait."""
        signal = self._fault(fault)
        if value is True and signal.variable.type != "boolean":
            raise BadInputError(f"{fault} needs a value: {signal.variable.description}")
        self.set(signal.name, value, duration=duration)

    def repair(self, fault: str) -> None:
        signal = self._fault(fault)
        self.set(signal.name, signal.variable.start or 0.0)

    def _fault(self, name: str) -> Signal:
        by_name = {full.partition(".")[2]: full for full in MODEL_FAULTS}
        if "." not in name and name not in by_name:
            kinds = ", ".join(INPUT_FAULTS)
            raise BadInputError(
                f"{unknown('fault', name, by_name)}; or component.input.KIND, with one of {kinds}"
            )
        return self._experiment.system.numeric_signal(by_name.get(name, name))

    def expect(
        self,
        name: str,
        min: Value | None = None,
        max: Value | None = None,
        *,
        during: Time = 0,
        note: str = "",
    ) -> None:
        """Check a signal at every step `during` this time, or a metric at its end."""
        __tracebackhide__ = True
        place = Place(f"expect({name!r})")
        given = (("min", min), ("max", max))
        limits = {side: Text(str(value), place) for side, value in given if value is not None}
        if not limits:
            raise BadInputError("give `min`, `max` or both", place)
        expected = resolve_expectation(name, place, limits, self._experiment.system)
        end = self._live().tick + self._ticks(during, "during")
        if expected.signal:
            self._expect_until(expected, end, note)
            return
        self._advance_to(end)
        operations = list_operations(self._live().observations().operations, self._experiment)
        check = check_metric(expected, operations, self._experiment)
        self._keep({**check, "note": "; ".join(filter(None, (note, check["note"])))})

    def _expect_until(self, expected: Expectation, end: int, note: str) -> None:
        __tracebackhide__ = True
        assert expected.signal is not None
        low = -math.inf if expected.min is None else expected.min
        high = math.inf if expected.max is None else expected.max
        arrival = self._advance_to(end, Condition(expected.signal, OUTSIDE, low, high))
        self._keep(self._check_at(expected, arrival, note))

    def _check_at(self, expected: Expectation, arrival: Arrival, note: str) -> Check:
        seen = [(arrival.value, self._experiment.time(arrival.tick))]
        return {**check_values(expected, seen, ""), "note": note}

    def _keep(self, check: Check) -> None:
        __tracebackhide__ = True
        if not check["passed"] or len(self._checks) < _MOST_PASSED_CHECKS:
            self._checks.append(check)
        if not check["passed"]:
            raise CheckFailedError(check)

    def _role(self, role: str) -> Signal:
        if role not in self._experiment.roles:
            raise BadInputError(f"this needs a signal with the role `{role}`")
        return self._experiment.roles[role].signal
