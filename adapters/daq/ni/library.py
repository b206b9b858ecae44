"""Loads the driver for the nidaqmx package, and puts the driver's errors into plain words."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from nidaqmx import _lib, errors
from nidaqmx.error_codes import DAQmxErrors
from nidaqmx.system import System

from ..runtime.bench import Bench, BenchError
from ..virtual.wiring import plugged_in

_NO_DRIVER = (
    "the NI-DAQmx driver is not installed on this machine. Install it from NI, or name the "
    "bench `virtual` to run without hardware"
)
_RESERVED = (
    DAQmxErrors.PAL_RESOURCE_RESERVED,
    DAQmxErrors.RESOURCE_ALREADY_RESERVED,
    DAQmxErrors.DIG_LINES_RESERVED_OR_UNAVAILABLE,
)


@contextmanager
def driver_for(bench: Bench | None) -> Iterator[Any]:
    """The C library that the package calls during this block: the virtual one only if asked for."""
    importer = _lib.lib_importer
    if bench is None or bench.virtual is None:
        with explained("loading the driver"):
            library = importer.windll
        yield library
        return
    # The package finds its library by name alone, and has no option for another one.
    before = dict(vars(importer))
    with plugged_in(bench) as virtual:
        importer._windll = importer._cdll = _lib.DaqFunctionImporter(virtual)
        importer._encoding = "utf-8"
        try:
            yield importer.windll
        finally:
            vars(importer).update(before)


def device_names() -> list[str]:
    return list(System.local().devices.device_names)


@contextmanager
def explained(doing: str) -> Iterator[None]:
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
        first_paragraph = " ".join(str(error).strip().split("\n\n")[0].split())
        raise BenchError(f"{doing}: {first_paragraph} (NI-DAQmx {error.error_code})") from None
