"""The one object that drives a run: advance, set, read, reset, finish."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from os import PathLike, fspath
from pathlib import Path
from typing import Any, Self

from contactor_hil.fmus.errors import BadInputError, located

from ..checks.expectations import Check
from ..checks.operations import list_operations, worst_metrics
from ..files.quantities import Value, setting, ticks
from ..master.failures import InvalidRunError
from ..master.paced_run import PacedRun
from ..master.process import loop_library
from ..master.run import Arrival, Change, Run, Stream
from ..results.recording import Recording
from ..results.result import Result
from ..results.summary import provenance_of, summarise
from ..scenario.benches import use_bench
from ..scenario.draft import Draft
from ..scenario.events import Condition, resolve_condition
from ..scenario.experiment import Experiment, resolve
from ..scenario.reading import apply_overrides, read_draft

File = str | PathLike[str]


def drafted(
    scenario: File,
    set: Mapping[str, Value] | None = None,
    use: Mapping[str, File] | None = None,
    step: float | str | None = None,
    stop: float | str | None = None,
    realtime: bool = False,
    bench: File | None = None,
    contactor: File | None = None,
) -> Draft:
    draft = read_draft(fspath(scenario), None if contactor is None else fspath(contactor))
    apply_overrides(
        draft,
        {name: fspath(source) for name, source in (use or {}).items()},
        {name: str(value) for name, value in (set or {}).items()},
        {name: str(value) for name, value in (("step", step), ("stop", stop)) if value is not None},
    )
    draft.is_realtime = realtime
    if bench is not None:
        use_bench(draft, fspath(bench))
    return draft


def prepare(draft: Draft) -> Experiment:
    # On a first run the loop compiles beside the models. A failure shows when the loop is needed.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(loop_library)
        return resolve(draft)


class Simulation:
    """A run that waits between calls, or in real time keeps going. Use it in a `with` block.

    The arguments are those of `run`. A time or value is a number in its own unit, or text with
    a unit. A call raises `InvalidRunError` once the run has failed; `finish` then still gives
    the results so far.
    """

    def __init__(
        self,
        scenario: File = "contactor",
        *,
        set: Mapping[str, Value] | None = None,
        use: Mapping[str, File] | None = None,
        step: float | str | None = None,
        stop: float | str | None = None,
        out: File | None = None,
        report: bool = True,
        realtime: bool = False,
        bench: File | None = None,
        contactor: File | None = None,
    ) -> None:
        experiment = prepare(drafted(scenario, set, use, step, stop, realtime, bench, contactor))
        self._begin(experiment, out, report and out is not None)

    @classmethod
    def _of(
        cls,
        experiment: Experiment,
        out: File | None,
        report: bool,
        provenance: dict[str, Any] | None = None,
    ) -> Self:
        simulation = cls.__new__(cls)
        simulation._begin(experiment, out, report, provenance)
        return simulation

    def _begin(
        self,
        experiment: Experiment,
        out: File | None,
        report: bool,
        provenance: dict[str, Any] | None = None,
    ) -> None:
        self._experiment, self._report = experiment, report
        self._folder = None if out is None else Path(out).absolute()
        self._provenance = provenance_of(experiment) if provenance is None else provenance
        self._is_open = self._has_finished_once = False
        self.reset()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def time(self) -> float:
        """The simulated time, in seconds."""
        return self._experiment.time(self._live().tick)

    @property
    def metrics(self) -> dict[str, float | None]:
        """The worst value of each metric so far."""
        operations = list_operations(self._live().observations().operations, self._experiment)
        return worst_metrics(operations, self._experiment)

    def advance(self, duration: float | str | None = None, *, until: str | None = None) -> bool:
        """Step for this long, or to the stop time, but only until the condition `until` holds.

        Returns False if the condition was not met in that time, and True otherwise.
        """
        end = self._experiment.stop
        if duration is not None:
            end = self._live().tick + self._ticks(duration, "duration")
        if end is None:
            raise BadInputError("the scenario has no `stop`, so advance() needs a duration")
        condition = None if until is None else resolve_condition(until, self._experiment.system)
        arrival = self._advance_to(end, condition)
        return condition is None or condition.holds(arrival.value)

    def _advance_to(self, tick: int, until: Condition | None = None) -> Arrival:
        if until:
            self._live().read(until.signal)
        return self._live().advance(tick, until)

    def _ticks(self, time: float | str, name: str, least: int = 0) -> int:
        with located(None, name):
            return ticks(str(time), self._experiment.step, least)

    def get(self, name: str) -> bool | int | float:
        """The present value of any `component.variable`, in its own unit."""
        signal = self._experiment.system.numeric_signal(name)
        value = signal.variable.typed(self._live().read(signal))
        assert isinstance(value, int | float)
        return value

    def set(
        self,
        name: str,
        value: Value,
        *,
        over: float | str = 0,
        duration: float | str | None = None,
    ) -> None:
        """Change an unconnected input, a tunable parameter or a fault, as an event would just now.

        It ramps `over` this time, and goes back after `duration`. The call itself does not wait.
        """
        self._live().schedule(self._changes(name, value, over, duration))

    def _changes(
        self, name: str, value: Value, over: float | str = 0, duration: float | str | None = None
    ) -> list[Change]:
        signal = self._experiment.system.numeric_signal(name)
        self._experiment.drivers.check_writable(signal, while_running=True)
        with located(None, name):
            change = Change(
                0, signal, setting(str(value), signal.variable), self._ticks(over, "over")
            )
        if change.ramp and signal.variable.type != "real":
            raise BadInputError(f"{name} is {signal.variable.type}, so it cannot ramp (`over`)")
        if duration is None:
            return [change]
        return [
            change,
            Change(
                self._ticks(duration, "duration", 1), signal, self._live().resting_value(signal)
            ),
        ]

    def reset(self) -> None:
        """Start over from time zero, discarding what was set and recorded.

        The files of a finished run stay until the new one records its first row.
        """
        self.close()
        self._checks: list[Check] = []
        self._result: Result | None = None
        self._recording = Recording(self._experiment, self._folder, self._report)
        kind = PacedRun if self._experiment.is_realtime else Run
        self._run, self._is_open = kind(self._experiment, self._streams()), True
        try:
            # The next call raises it again, and `finish` reports it.
            with suppress(InvalidRunError):
                self._run.start()
            if self._has_finished_once:
                self._recording.open_when_needed()
            else:
                self._recording.open()
            with suppress(InvalidRunError):
                self._run.go()
        except BaseException:
            self.close()
            raise

    def _streams(self) -> list[Stream]:
        return self._recording.streams

    def finish(self) -> Result:
        """End the run here, judge it, and write its files."""
        return self._conclude(None)

    def close(self) -> None:
        """Release the worker, without a verdict. `reset` starts again."""
        if self._is_open:
            self._is_open = False
            self._run.close()
            self._recording.close()

    def _run_to_stop(self, on_progress: Callable[[int], None] | None) -> tuple[Result, bool]:
        """The result, and whether the user interrupted the run."""
        assert self._experiment.stop is not None
        try:
            with suppress(InvalidRunError):
                self._run.advance(self._experiment.stop, None, on_progress)
        except KeyboardInterrupt:
            return self._conclude(f"interrupted at {self.time:.9g} s"), True
        return self._conclude(None), False

    def _conclude(self, failure: str | None, report_if_passed: bool = True) -> Result:
        run = self._live()
        with suppress(InvalidRunError):
            run.finish()
        observed = run.observations()
        self._recording.open_if_due()
        self.close()
        self._has_finished_once = True
        failure = run.failure or run.objection or failure
        summary = summarise(self._experiment, observed, failure, self._provenance, self._checks)
        self._result = self._recording.conclude(summary, report_if_passed)
        return self._result

    def _live(self) -> Run:
        if not self._is_open:
            raise BadInputError("this simulation has ended; call reset() to start it again")
        return self._run
