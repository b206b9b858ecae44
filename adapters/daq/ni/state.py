"""The structure through which `c/device.h` finds the driver's functions and the tasks."""

import ctypes
from ctypes import c_int64, c_void_p
from typing import Any

from ..runtime.bench import ANALOG_IN, DIGITAL_IN, DIGITAL_OUT, GROUPS, Bench
from ..runtime.cycle import address_of, fields
from .library import handle_of
from .tasks import Tasks

_FUNCTIONS = (
    *("StartTask", "WaitForNextSampleClock", "ReadCounterScalarU32", "ReadCtrTicks"),
    *("ReadAnalogF64", "ReadDigitalLines", "WriteAnalogF64", "WriteDigitalLines"),
    *("ControlWatchdogTask", "GetExtendedErrorInfo"),
)
_MOST_TASKS = 8


class NiState(ctypes.Structure):
    """The mirror of `NiState` in `c/device.h`."""

    _fields_ = (
        *((name, c_void_p) for name in _FUNCTIONS),
        ("start_order", c_void_p * _MOST_TASKS),
        ("groups", c_void_p * len(GROUPS)),
        *fields(c_void_p, "watchdog time_counter duty_counter edge_counter"),
        *fields(c_int64, "analog_inputs digital_inputs lines_are_clocked"),
    )


def state_of(bench: Bench, tasks: Tasks, library: Any) -> NiState:
    return NiState(
        **{name: address_of(getattr(library, f"DAQmx{name}")) for name in _FUNCTIONS},
        start_order=tuple(map(handle_of, tasks.in_start_order())),
        groups=tuple(handle_of(tasks.groups.get(group)) for group in GROUPS),
        watchdog=handle_of(tasks.watchdog),
        time_counter=handle_of(tasks.time_counter),
        duty_counter=handle_of(tasks.duty_counter),
        edge_counter=handle_of(tasks.edge_counter),
        analog_inputs=len(bench.group(ANALOG_IN)),
        digital_inputs=len(bench.group(DIGITAL_IN)),
        lines_are_clocked=DIGITAL_OUT in tasks.clocked,
    )
