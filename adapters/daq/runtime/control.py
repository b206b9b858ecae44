"""What can be done with a bench. No driver is loaded until one of these is called."""

import ctypes
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from .bench import Bench, BenchError

if TYPE_CHECKING:
    from .cycle import Cycle


def list_devices(bench: Bench | None) -> list[dict[str, Any]]:
    from ..ni import abilities

    return abilities.list_devices(bench)


def rescue(bench: Bench) -> None:
    from . import safety

    safety.rescue(bench)


def rehearse(bench: Bench, step: float, adapter: str) -> dict[str, Any]:
    report = Reservation(bench, step, adapter).close()
    if report["safety_fault"]:
        raise BenchError(report["safety_fault"])
    return report


class Reservation:
    """`adapter` is the path of the adapter FMU's library, which then steps on these tasks."""

    def __init__(self, bench: Bench, step: float, adapter: str) -> None:
        from ..ni.abilities import abilities_of, shortcomings
        from ..ni.library import driver_for, explained
        from ..ni.tasks import Tasks
        from .cycle import make_cycle
        from .safety import write_safe_values

        self._bench, self._step = bench, step
        self._adapter = ctypes.CDLL(adapter)
        self._adapter.daq_attach.restype = self._adapter.daq_step.restype = ctypes.c_bool
        self._safety_fault: str | None = None
        with ExitStack() as stack:
            library = stack.enter_context(driver_for(bench))
            self._device = abilities_of(bench)
            if reasons := list(shortcomings(bench, self._device, step)):
                raise BenchError(*reasons)
            # An earlier user may have left the outputs anywhere.
            write_safe_values(bench)
            stack.callback(self._leave_safe)
            tasks = stack.enter_context(ExitStack())
            self._tasks = Tasks(bench, self._device, step, library, tasks)
            with explained("finding the driver's functions"):
                self.cycle = make_cycle(bench, self._tasks, library, step, self._device.timebase)
            if not self._attach(self.cycle):
                raise BenchError("the adapter's library belongs to another version of chil")
            stack.callback(self._attach, None)
            self._stack = stack.pop_all()

    def step(self) -> None:
        if not self._adapter.daq_step(ctypes.byref(self.cycle)):
            raise BenchError(self.cycle.message.decode(errors="replace"))

    def close(self) -> dict[str, Any]:
        """Writes the safe values, and gives the report. It may be called again."""
        from ..ni.library import explained

        try:
            with explained("releasing the device"):
                self._stack.close()
        except BenchError as error:
            self._safety_fault = self._safety_fault or str(error)
        return self.report()

    def report(self) -> dict[str, Any]:
        clipped = {
            channel.name: {
                "steps": state.clipped_steps,
                "first_time": round(state.first_clipped_step * self._step, 12),
                "furthest": state.furthest,
                "min": channel.min,
                "max": channel.max,
            }
            for channel, state in zip(self._bench.channels, self.cycle.channels, strict=False)
            if state.clipped_steps
        }
        return {
            "device": self._device.name,
            "product": self._device.product,
            "serial_number": self._device.serial_number,
            "timing": "hardware" if self._tasks.is_hardware_timed else "software",
            "duty_method": self._tasks.method,
            "missed_clocks": self.cycle.missed_clocks,
            "clipped": clipped,
            "safety_fault": self._safety_fault,
        }

    def _attach(self, cycle: "Cycle | None") -> bool:
        size = ctypes.c_int64(ctypes.sizeof(cycle) if cycle else 0)
        return bool(self._adapter.daq_attach(cycle and ctypes.byref(cycle), size))

    def _leave_safe(self) -> None:
        from .safety import write_safe_values

        try:
            write_safe_values(self._bench)
        except BenchError as error:
            self._safety_fault = str(error)
