"""Loads NI's C library for the nidaqmx package, and puts its errors into plain words.

The package has no public way to choose the library, to get a task's handle or to set a real-time
property. Every use of its private names is in this module.
"""

import ctypes
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nidaqmx import _lib, errors
from nidaqmx.error_codes import DAQmxErrors

from ..runtime.bench import BenchError

_NO_DRIVER = (
    "the NI-DAQmx driver is not installed on this machine. Install it from NI, or name the "
    "bench `virtual` to run without hardware"
)
_RESERVED = (
    DAQmxErrors.PAL_RESOURCE_RESERVED,
    DAQmxErrors.RESOURCE_ALREADY_RESERVED,
    DAQmxErrors.DIG_LINES_RESERVED_OR_UNAVAILABLE,
)


def installed_library() -> Any:
    with explained("loading the driver"):
        return _lib.lib_importer.windll


@contextmanager
def substituted(library: ctypes.CDLL) -> Iterator[Any]:
    """Makes the package call this library during the block, in place of the installed one."""
    importer = _lib.lib_importer
    before = dict(vars(importer))
    importer._windll = importer._cdll = _lib.DaqFunctionImporter(library)
    importer._encoding = "utf-8"
    try:
        yield importer.windll
    finally:
        vars(importer).update(before)


def handle_of(task: Any) -> int | None:
    """The handle by which C knows a task, or None for no task."""
    return None if task is None else int(task._handle.value)


def set_real_time(library: Any, task: Any, name: str, value: int) -> None:
    """Sets one of a task's real-time properties."""
    setter = getattr(library, f"DAQmxSetRealTime{name}")
    task._interpreter.check_for_error(setter(task._handle, ctypes.c_int32(value)))


@contextmanager
def explained(doing: str) -> Iterator[None]:
    """Turns the package's exceptions into a `BenchError` that says what was being done."""
    try:
        # The driver's warnings are about timing, which the cycle accounts for.
        with warnings.catch_warnings(action="ignore", category=errors.DaqWarning):
            yield
    except (errors.DaqNotFoundError, errors.DaqNotSupportedError):
        raise BenchError(_NO_DRIVER) from None
    except errors.DaqFunctionNotSupportedError as error:
        raise BenchError(str(error)) from None
    except errors.DaqError as error:
        if error.error_code in _RESERVED:
            raise BenchError(
                "the device is reserved by another program, such as another run or a "
                "test panel of NI MAX. End that, and try again"
            ) from None
        if error.error_code == DAQmxErrors.WATCHDOG_TIMER_NOT_SUPPORTED:
            raise BenchError(
                "the device has no watchdog. Write `watchdog: off`, and do not leave it alone"
            ) from None
        first_paragraph = " ".join(str(error).strip().split("\n\n")[0].split())
        raise BenchError(f"{doing}: {first_paragraph} (NI-DAQmx {error.error_code})") from None
