"""The structures of daq_state.h, and filling them in from a bench and its tasks."""

import ctypes
import math
from ctypes import c_char, c_double, c_int64, c_void_p
from typing import Any

from ..ni.tasks import Tasks
from .bench import DUTY_METHODS, GROUPS, MOST_CHANNELS, PWM_LEVEL, Bench

_FUNCTIONS = (
    *("StartTask", "WaitForNextSampleClock", "ReadCounterScalarU32", "ReadCtrTicksScalar"),
    *("ReadAnalogF64", "ReadDigitalLines", "WriteAnalogF64", "WriteDigitalLines"),
    *("ControlWatchdogTask", "GetExtendedErrorInfo"),
)
_NANOSECONDS = 1e9
_FEEDINGS_PER_TIMEOUT = 8


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class _Channel(ctypes.Structure):
    _fields_ = (
        *_fields(c_double, "value gain offset min max safe threshold"),
        *_fields(c_int64, "invert clipped_steps first_clipped_step"),
        ("furthest", c_double),
    )


class _Group(ctypes.Structure):
    _fields_ = (("task", c_void_p), *_fields(c_int64, "first count is_clocked"))


class Cycle(ctypes.Structure):
    _fields_ = (
        *((name, c_void_p) for name in (*_FUNCTIONS, "now", "wait_until")),
        ("start_order", c_void_p * 8),
        *_fields(c_void_p, "watchdog time_counter duty_counter edge_counter"),
        ("groups", _Group * len(GROUPS)),
        *_fields(c_int64, "step step_counts feeding_interval method duty_is_inverted"),
        *_fields(c_int64, "level_channel longest_period_counts"),
        *_fields(c_double, "duty lateness driver_time wait_time"),
        *_fields(c_int64, "duty_is_fresh overrun clipped steps missed_clocks"),
        ("private", c_int64 * 11),
        ("channels", _Channel * MOST_CHANNELS),
        ("message", c_char * 400),
    )


def _address(function: Any) -> int | None:
    return ctypes.cast(function, c_void_p).value


def _handle(task: Any) -> int | None:
    """The package keeps a task's handle private, though it is what C needs."""
    return None if task is None else int(task._handle.value)


def make_cycle(bench: Bench, tasks: Tasks, library: Any, step: float, timebase: float) -> Cycle:
    names = [channel.name for channel in bench.channels]
    cycle = Cycle(
        **{name: _address(getattr(library, f"DAQmx{name}")) for name in _FUNCTIONS},
        watchdog=_handle(tasks.watchdog),
        time_counter=_handle(tasks.time_counter),
        duty_counter=_handle(tasks.duty_counter),
        edge_counter=_handle(tasks.edge_counter),
        step=round(step * _NANOSECONDS),
        step_counts=round(step * timebase),
        feeding_interval=round((bench.watchdog or 0) * _NANOSECONDS / _FEEDINGS_PER_TIMEOUT),
        method=DUTY_METHODS.index(tasks.method),
        duty_is_inverted=bench.duty.invert,
        level_channel=names.index(PWM_LEVEL) if PWM_LEVEL in names else 0,
        longest_period_counts=round(bench.duty.longest_period * timebase),
    )
    if not bench.is_paced:
        cycle.now = _address(library.virtual_now)
        cycle.wait_until = _address(library.virtual_wait_until)
    for index, task in enumerate(tasks.in_start_order()):
        cycle.start_order[index] = _handle(task)
    first = 0
    for index, group in enumerate(GROUPS):
        count, handle = len(bench.group(group)), _handle(tasks.groups.get(group))
        cycle.groups[index] = _Group(handle, first, count, group in tasks.clocked)
        first += count
    for index, c in enumerate(bench.channels):
        threshold = math.nan if c.threshold is None else c.threshold
        cycle.channels[index] = _Channel(
            0, c.gain, c.offset, c.min, c.max, c.safe, threshold, c.invert
        )
    return cycle
