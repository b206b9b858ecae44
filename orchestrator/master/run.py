"""One resumable run of an experiment, supervised from outside its worker."""

import ctypes
import signal
import threading
import time
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from contactor_hil.fmus.errors import BadInputError

from ..scenario.events import Condition
from ..scenario.experiment import Experiment
from ..scenario.system import Signal
from . import device, failures
from .crash_site import tracer_library
from .failures import InvalidRunError
from .layout import LOADING, MOST_CHANGES, NONE, OPERATION_FIELDS, RING_SIZE, Failure, Ring, Shared
from .plan import condition_fields, make_plan
from .process import keep_worker, take_worker
from .timing import read_timing

Rows = NDArray[np.float64]

MOST_OPERATIONS = 100_000
# How long an FMU gets to return after an interrupt, or to free itself.
_PATIENCE_SECONDS = 3.0
_LONGEST_PAUSE = 0.02


@dataclass(frozen=True)
class Stream:
    """`consume` gets rows of time and these signals. They are valid only during the call."""

    signals: Sequence[Signal]
    every: int
    consume: Callable[[Rows], None]


@dataclass(frozen=True)
class Observations:
    """What the loop has measured so far."""

    tick: int
    operations: list[dict[str, float]]
    # Lowest, its time, highest, its time: for each bounded signal.
    extremes: list[tuple[float, ...]]
    firings: list[int]
    log: list[tuple[str, str]]
    wall_seconds: float = 0.0
    # As summary.json has them, for a paced run and for one on a bench.
    realtime: dict[str, Any] | None = None
    bench: dict[str, Any] | None = None


class Change(NamedTuple):
    """In ticks from the start of its schedule."""

    delay: int
    signal: Signal
    value: float
    ramp: int = 0


class Arrival(NamedTuple):
    """Where a wait ended, and the value of its condition's signal there."""

    tick: int
    value: float = 0.0


class Run:
    _shortest_pause = 0.001
    # With more values than this in one round, the next follows without a pause.
    _backlog_values = RING_SIZE // 16

    def __init__(self, experiment: Experiment, streams: Sequence[Stream]) -> None:
        self.failure: str | None = None
        self.objection: str | None = None
        self._experiment, self._streams = experiment, streams
        # Row after row. As lists of floats, a long run's would take four times the memory.
        self._operations = array("d")
        self._last_changes: dict[int, tuple[int, float]] = {}
        self._watched: set[int] = set()
        self._has_started = self._holds_bench = False
        self._wall_seconds = 0.0
        self._bench: dict[str, Any] | None = None
        self._granted: dict[str, Any] | None = None
        self._draining, self._changing = threading.Lock(), threading.RLock()
        self._worker = take_worker()
        self._is_alive = True
        self._shared = self._worker.shared
        ctypes.memset(ctypes.addressof(self._shared), 0, Shared.log.offset)
        for ring in (*self._shared.streams, self._shared.operations):
            ring.written = ring.read = 0

    @property
    def tick(self) -> int:
        return int(self._shared.tick)

    @property
    def scheduled_at(self) -> int:
        return int(self._shared.schedule.received)

    def start(self) -> None:
        plan = make_plan(self._experiment, [(s.signals, s.every) for s in self._streams])
        try:
            self._trace_firmware()
            self._attach_bench()
            self._call("open", plan)
        except InvalidRunError as error:
            # A truncated library crashes the loader.
            if self._shared.failure != Failure.LOAD_FAILED and self._shared.call != LOADING:
                raise
            name = self._experiment.system.components[self._shared.component].name
            raise BadInputError(str(error), self._experiment.draft.components[name].place) from None
        self._has_started = True

    def _trace_firmware(self) -> None:
        if (firmware := self._experiment.firmware_library()) and (tracer := tracer_library()):
            self._call("trace", str(tracer), str(firmware), Shared.crash_offsets.offset)

    def _attach_bench(self) -> None:
        experiment = self._experiment
        if experiment.bench:
            adapter = experiment.system.components[experiment.adapter_index()].library
            self._holds_bench, self._bench = True, {}
            answer = self._call("attach", experiment.bench, float(experiment.step), str(adapter))
            self._holds_bench = not isinstance(answer, Exception)
            self._bench = device.accepted(answer)

    def _release_bench(self) -> None:
        if self._holds_bench:
            assert self._experiment.bench is not None and self._bench is not None
            self._holds_bench = False
            with self._deferring_interrupts():
                worker = self._worker if self._is_alive else None
                self._bench.update(device.released(self._experiment.bench, worker))
            self._shared.interrupt = 0
            if self._is_alive and self._bench["made_safe_by"] != "worker":
                self._abandon("the driver failed while the bench was being released")
            if fault := self._bench["safety_fault"]:
                warning = f"THE BENCH MAY NOT BE SAFE, so switch it off by hand: {fault}"
                self.failure = f"{self.failure}. {warning}" if self.failure else warning

    def go(self) -> None:
        """Called once the streams can take rows."""

    def advance(
        self, tick: int, until: Condition | None, on_progress: Callable[[int], None] | None = None
    ) -> Arrival:
        with self._timed():
            self._call("advance", tick, *condition_fields(until), on_progress=on_progress)
        return self._arrival(until)

    def _arrival(self, until: Condition | None) -> Arrival:
        return Arrival(self.tick, self.read(until.signal) if until else 0.0)

    def read(self, source: Signal) -> float:
        variable = source.variable
        if not (
            variable.is_given or variable.causality == "output" or source.slot in self._watched
        ):
            aliases = (s for s in self._experiment.system.signals.values() if s.slot == source.slot)
            if not any(alias.variable.is_given for alias in aliases):
                self._watch(source.slot)
            self._watched.add(source.slot)
        return float(self._shared.values[source.slot])

    def _watch(self, slot: int) -> None:
        self._call("watch", slot)

    def schedule(self, changes: Sequence[Change], first: float = 0.0, period: float = 0.0) -> int:
        """Gives the start: now, or else the next tick that is whole periods from `first`."""
        schedule = self._shared.schedule
        with self._changing:
            schedule.first, schedule.period, schedule.count = first, period, len(changes)
            ordered = sorted(changes, key=lambda change: change.delay)
            for record, change in zip(schedule.changes, ordered, strict=False):
                record.tick, record.slot = change.delay, change.signal.slot
                record.ramp, record.value = change.ramp, change.value
            self._submit_schedule()
            if schedule.start == NONE:
                raise BadInputError(f"at most {MOST_CHANGES} changes can wait for their time")
            self._last_changes.update(
                {c.signal.slot: (schedule.start + c.delay, c.value) for c in ordered if not c.ramp}
            )
            return int(schedule.start)

    def resting_value(self, signal: Signal) -> float:
        """What it will have once its scheduled changes are over."""
        tick, value = self._last_changes.get(signal.slot, (NONE, 0.0))
        return value if tick >= self.tick else self.read(signal)

    def _submit_schedule(self) -> None:
        self._call("schedule")

    def invalidate(self, reason: str) -> InvalidRunError:
        """For a run that could go on, but can no longer count."""
        self.objection = self.objection or reason
        return InvalidRunError(reason)

    def finish(self) -> None:
        self._release_bench()
        self._call("finish")

    def observations(self, latest: int = MOST_OPERATIONS + 1) -> Observations:
        """With this many of the latest operations."""
        shared, experiment = self._shared, self._experiment
        log = failures.log_lines(shared, experiment)
        if not self._has_started:
            return Observations(0, [], [], [], log, bench=self._bench)
        rows = self._latest_operations(latest) if "command" in experiment.roles else []
        bounded, realtime = len(experiment.bounded()), None
        if experiment.is_paced:
            realtime = {**read_timing(shared.timing, experiment), "granted": self._granted}
        return Observations(
            tick=self.tick,
            operations=[dict(zip(OPERATION_FIELDS, row, strict=True)) for row in rows],
            extremes=[tuple(shared.extremes[k]) for k in range(bounded)],
            firings=list(shared.firings[: len(experiment.events)]),
            log=log,
            wall_seconds=self._wall_seconds,
            realtime=realtime,
            bench=self._bench,
        )

    def _latest_operations(self, count: int) -> list[list[float]]:
        """A loop that is running may finish an operation while they are being read."""
        ring, width = self._shared.operations, len(OPERATION_FIELDS)
        while True:
            with self._draining:
                _drain_ring(ring, width, self._keep_operations)
                finished = np.reshape(self._operations[-count * width :], (-1, width))
                rows = [*finished.tolist(), list(self._shared.operation)]
                if ring.read == ring.written:
                    return rows

    def close(self) -> None:
        """After this the shared memory may belong to another run."""
        self._release_bench()
        if not self._is_alive:
            return
        self._is_alive = False
        self._worker.send("close")
        # A tool's runtime, such as a PythonFMU's modules, may outlast its FMU.
        lingers = any(
            c.kind.needs_tool or (c.kind.once_per_process and not c.source.recipe)
            for c in self._experiment.system.components
        )
        is_clean = self._has_started and not (self.failure or lingers or self._granted)
        if self._worker.reply(_PATIENCE_SECONDS) and is_clean:
            keep_worker(self._worker)
        else:
            self._worker.stop()

    def _call(
        self, function: str, *arguments: object, on_progress: Callable[[int], None] | None = None
    ) -> Any:
        if self.failure:
            raise InvalidRunError(self.failure)
        shared = self._shared
        with self._deferring_interrupts():
            try:
                self._worker.send(function, *arguments)
                self._await_reply(on_progress)
            except BaseException as error:
                self._abandon(str(error) or type(error).__name__)
                self._release_bench()
                raise
        if shared.failure and not self.failure:
            self.failure = failures.describe_failure(shared, self._experiment)
        was_interrupted, shared.interrupt = shared.interrupt > 0, 0
        if self.failure:
            self._release_bench()
        if was_interrupted:
            raise KeyboardInterrupt
        if self.failure:
            raise InvalidRunError(self.failure)
        return self._worker.answer

    def _await_reply(self, on_progress: Callable[[int], None] | None) -> None:
        shared, experiment, worker = self._shared, self._experiment, self._worker
        deadline, pause = None, self._shortest_pause
        position, since = (-1, -1), time.monotonic()
        while (returned := worker.reply(pause)) is None:
            # A process that an FMU started may hold the pipe open after the worker's death.
            if worker.has_ended():
                returned = False
                break
            # Each round takes time from the loop, so they are rare while the rings fill slowly.
            is_filling = self._drain() > self._backlog_values
            pause = 0.0 if is_filling else min(max(2 * pause, self._shortest_pause), _LONGEST_PAUSE)
            if on_progress:
                on_progress(self.tick)
            now = time.monotonic()
            # The call is left out, since a solver may go back and forth between two for ever.
            if position != (position := (shared.tick, shared.component)):
                since = now
            deadline = deadline or (now + _PATIENCE_SECONDS if shared.interrupt else None)
            if deadline and now > deadline:
                self._abandon(failures.describe_loss(shared, experiment, "was interrupted"))
                break
            if now - since > self._patience():
                if experiment.firmware_library() and tracer_library():
                    worker.abort()
                worker.stop()
                self._abandon(failures.describe_hang(shared, experiment))
                break
        if returned is False:
            self._abandon(
                failures.describe_loss(shared, experiment, failures.manner_of_death(worker.stop()))
            )
        self._drain()

    def _patience(self) -> float:
        """Starting a worker and opening a device are no FMU's time."""
        experiment = self._experiment
        if not (self._has_started or self._shared.call):
            return max(experiment.timeout, device.ERRAND_SECONDS)
        return experiment.timeout + experiment.is_realtime * float(experiment.step)

    def _abandon(self, reason: str) -> None:
        self.failure, self._is_alive = self.failure or reason, False
        self._worker.stop()

    @contextmanager
    def _deferring_interrupts(self) -> Iterator[None]:
        """Ctrl-C asks the loop to stop at a step, rather than tearing a row in half."""

        def ask_to_stop(*_: object) -> None:
            self._shared.interrupt = 1

        numbers = []
        if threading.current_thread() is threading.main_thread():
            candidates = (signal.SIGINT, signal.SIGTERM)
            numbers = [n for n in candidates if signal.getsignal(n) is signal.default_int_handler]
        for number in numbers:
            signal.signal(number, ask_to_stop)
        try:
            yield
        finally:
            for number in numbers:
                signal.signal(number, signal.default_int_handler)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        start = time.perf_counter()
        try:
            yield
        finally:
            self._wall_seconds += time.perf_counter() - start

    def _drain(self) -> int:
        with self._draining:
            ring = self._shared.operations
            moved = _drain_ring(ring, len(OPERATION_FIELDS), self._keep_operations)
        for stream, ring in zip(self._streams, self._shared.streams, strict=False):
            moved += _drain_ring(ring, 1 + len(stream.signals), stream.consume)
        return moved

    def _keep_operations(self, rows: Rows) -> None:
        self._operations.frombytes(rows.tobytes())
        if len(self._operations) > MOST_OPERATIONS * len(OPERATION_FIELDS):
            raise InvalidRunError(f"the run passed the limit of {MOST_OPERATIONS} operations")


def _drain_ring(ring: Ring, width: int, consume: Callable[[Rows], None]) -> int:
    """Gives the number of values that were waiting."""
    written, capacity = ring.written, RING_SIZE // width
    waiting = int(written - ring.read) * width
    while ring.read < written:
        first = ring.read % capacity
        count = min(written - ring.read, capacity - first, max(capacity // 8, 1))
        rows = np.frombuffer(ring.data, np.float64, count * width, 8 * first * width)
        consume(rows.reshape(count, width))
        ring.read += count
    return waiting
