"""Asks the operating system for what a real-time loop needs. It runs on the loop's own thread."""

import ctypes
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

# Above threaded interrupt handlers, at 50, would starve the driver's own.
_PRIORITY = 49
_LOCK_CURRENT_PAGES = 1
_SET_TIMER_SLACK = 29
_HIGH_PRIORITY_CLASS, _TIME_CRITICAL = 0x80, 15


def claim(spins: bool) -> dict[str, Any]:
    """What was granted. A loop that `spins` never sleeps."""
    granted: dict[str, Any] = {"priority": "normal", "locked_memory": False, "core": None}
    if sys.platform == "win32":
        kernel = ctypes.windll.kernel32
        this_process, this_thread = ctypes.c_void_p(-1), ctypes.c_void_p(-2)
        kernel.SetPriorityClass(this_process, _HIGH_PRIORITY_CLASS)
        if kernel.SetThreadPriority(this_thread, _TIME_CRITICAL):
            granted["priority"] = "raised"
    elif sys.platform == "linux":
        libc = ctypes.CDLL(None)
        # The default lets a sleep last 50 µs longer than asked.
        libc.prctl(_SET_TIMER_SLACK, ctypes.c_ulong(1), 0, 0, 0)
        granted["locked_memory"] = libc.mlockall(_LOCK_CURRENT_PAGES) == 0
        granted["core"] = _take_core(libc.sched_getcpu())
        granted["priority"] = _raise_priority(spins)
    return granted


if sys.platform == "linux":

    def _take_core(present: int) -> int | None:
        """An isolated core, or else the present one, so that parallel runs spread out."""
        isolated = []
        with suppress(OSError, ValueError):
            listed = Path("/sys/devices/system/cpu/isolated").read_text()
            isolated = [int(listed.replace("-", ",").split(",")[-1])]
        for core in (*isolated, *[present] * (len(os.sched_getaffinity(0)) > 1)):
            with suppress(OSError):
                os.sched_setaffinity(0, {core})
                return core
        return None

    def _raise_priority(spins: bool) -> str:
        # The kernel stops a real-time thread that never sleeps for 50 ms of every second.
        if not spins:
            with suppress(OSError):
                os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(_PRIORITY))
                return "real-time"
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, 0, -20)
            return "raised"
        return "normal"
