"""Finds the line of the firmware's source at which a worker crashed or hung."""

import functools
import platform
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path

from contactor_hil.fmus import toolchain

from ..files.text_files import shown_path


@functools.cache
def _can_trace() -> bool:
    return bool(shutil.which("addr2line")) and platform.libc_ver()[0] == "glibc"


def tracer_library() -> Path | None:
    """None where this machine cannot trace."""
    if not _can_trace():
        return None
    source = Path(__file__).parent / "c" / "crash_trace.c"
    return toolchain.shared_library({source.name: source.read_text("utf-8")}, source.name)


def crash_site(library: Path, offsets: Iterable[int]) -> str:
    """As in `, in regulate() at control.c:41`, or empty. Only the user's code has line numbers."""
    addresses = [hex(offset) for offset in offsets if offset]
    if not addresses:
        return ""
    command = ["addr2line", "--functions", "--exe", str(library), *addresses]
    try:
        lines = subprocess.run(command, capture_output=True, timeout=10, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
    for function, file, line in re.findall(
        r"(\w+)\n(.+?):([1-9]\d*)", lines.decode(errors="replace")
    ):
        if not Path(file).name.startswith("chil_"):
            return f", in {function}() at {shown_path(Path(file))}:{line}"
    return ""
