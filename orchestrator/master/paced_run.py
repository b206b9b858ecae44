"""A run in real time. Its loop keeps going between calls, which reach it through mailboxes."""

import functools
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from contactor_hil.fmus.errors import BadInputError

from ..files.quantities import MOST_TICKS
from ..scenario.conditions.terms import Condition, Threshold
from ..scenario.experiment import Experiment
from .failures import InvalidRunError
from .hooks import Hooks
from .layout import RING_SIZE, Mailbox, Request
from .messages import Arrival
from .plan import condition_fields
from .privileges import claim
from .run import Run
from .streams import Stream

# As in chil_clock.h.
_SHORTEST_SLEEPING_STEP = 40e-6
_SHORTEST_PAUSE, _LONGEST_PAUSE = 100e-6, 0.02


class PacedRun(Run):
    """A thread of its own supervises the loop, from `go` until the stop time or `finish`."""

    # The rings hold far more than this, and the loop is best left alone.
    _shortest_pause = 0.02
    _backlog_values = RING_SIZE // 2

    def __init__(self, experiment: Experiment, streams: Sequence[Stream], hooks: Hooks) -> None:
        super().__init__(experiment, streams, hooks)
        self._supervisor = threading.Thread(target=self._supervise, daemon=True)
        self._waiting = threading.Lock()

    def go(self) -> None:
        polls = self._hooks.device is not None and self._hooks.device.polls
        spins = polls or self._experiment.step < _SHORTEST_SLEEPING_STEP
        self._granted = self._call("call", functools.partial(claim, spins))
        self._supervisor.start()

    def _supervise(self) -> None:
        # A failure is kept, and the caller's next call raises it.
        with suppress(InvalidRunError, KeyboardInterrupt), self._timed():
            self._call("run", self._experiment.stop or MOST_TICKS, *condition_fields(None))
        self._release_device()

    def advance(
        self, tick: int, until: Condition | None, on_progress: Callable[[int], None] | None = None
    ) -> Arrival:
        box = self._shared.waits
        with self._waiting:
            box.slot, box.comparison, box.threshold, box.upper = self._goal(until)
            box.tick = tick
            if self._deliver(box, Request.WAIT, on_progress, until is None):
                return Arrival(box.tick, box.value)
        # The loop has reached its stop. It has judged a formula only if it was asked in time.
        value = (
            self.read(until.signal) if isinstance(until, Threshold) else self._shared.arrival_value
        )
        arrival = Arrival(self.tick, value)
        self._shared.arrival_value = 0.0
        if arrival.tick < tick and not (until and until.holds(arrival.value)):
            raise self._ended()
        return arrival

    def _submit_schedule(self) -> None:
        if not self._deliver(self._shared.changes, Request.SCHEDULE):
            raise self._ended()

    def _watch(self, slot: int) -> None:
        with self._changing:
            self._shared.changes.slot = slot
            if not self._deliver(self._shared.changes, Request.WATCH):
                super()._watch(slot)

    def _deliver(
        self,
        box: Mailbox,
        kind: Request,
        on_progress: Callable[[int], None] | None = None,
        ends_at_its_tick: bool = False,
    ) -> bool:
        """Waits for the answer. False if the loop ended without one."""
        box.kind = kind
        box.posted += 1
        try:
            while box.answered != box.posted and self._supervisor.is_alive():
                left = self._experiment.time(box.tick - self.tick) if ends_at_its_tick else 0.0
                time.sleep(min(max(left / 2, _SHORTEST_PAUSE), _LONGEST_PAUSE))
                if on_progress:
                    on_progress(self.tick)
        except KeyboardInterrupt:
            # In a notebook nothing else would stop the loop, and a device would stay live.
            self._halt()
            self.invalidate(f"interrupted at {self._experiment.time(self.tick):.9g} s")
            raise
        if self.failure:
            raise InvalidRunError(self.failure)
        return bool(box.answered == box.posted)

    def _ended(self) -> BadInputError:
        if self.objection:
            return BadInputError(f"the run has ended: {self.objection}")
        return BadInputError(
            f"the run has ended: in real time it cannot go on past its stop time, "
            f"{self._experiment.time(self.tick):g} s"
        )

    def _halt(self) -> None:
        if self._supervisor.is_alive():
            with self._deferring_interrupts():
                self._shared.interrupt = 1
                self._supervisor.join()
            self._shared.interrupt = 0

    def finish(self) -> None:
        self._halt()
        super().finish()

    def close(self) -> None:
        self._halt()
        super().close()
