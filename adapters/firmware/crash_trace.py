"""Finds the line of the firmware's source at which a worker crashed or hung."""

import ctypes
import functools
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from contactor_hil.fmus import toolchain


@dataclass(frozen=True)
class CrashTracer:
    """The master's tracer hook, for the library of one firmware."""

    firmware: Path
    handler: Path

    def install(self, address: int) -> None:
        symbol = ctypes.CDLL(str(self.firmware)).fmi2DoStep
        ctypes.CDLL(str(self.handler)).trace_crashes(symbol, ctypes.c_void_p(address))

    def place(self, stored: Iterable[int]) -> tuple[str, Path, int] | None:
        """The innermost function, file and line that are the user's own."""
        addresses = [hex(offset) for offset in stored if offset]
        if not addresses:
            return None
        command = ["addr2line", "--functions", "--exe", str(self.firmware), *addresses]
        try:
            lines = subprocess.run(command, capture_output=True, timeout=10, check=False).stdout
        except (OSError, subprocess.TimeoutExpired):
            return None
        frames = re.findall(r"(\w+)\n(.+?):([1-9]\d*)", lines.decode(errors="replace"))
        places = ((function, Path(file), int(line)) for function, file, line in frames)
        return next((place for place in places if not place[1].name.startswith("chil_")), None)


@functools.cache
def _can_trace() -> bool:
    return bool(shutil.which("addr2line")) and platform.libc_ver()[0] == "glibc"


def tracer_for(firmware: Path) -> CrashTracer | None:
    """None on a machine that lacks glibc or addr2line."""
    if not _can_trace():
        return None
    source = Path(__file__).parent / "c" / "crash_trace.c"
    handler = toolchain.shared_library({source.name: source.read_text("utf-8")}, source.name)
    return CrashTracer(firmware, handler)
