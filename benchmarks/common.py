"""What the benchmarks share. They need Linux."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

CHIL = Path(sys.executable).with_name("chil")
CYCLING = """\
format: 1
events: [{at: 100 ms, every: 800 ms, for: 500 ms, set: {ecc.supply_on: true}}]
record: {every: %s}
"""

Row = tuple[str, str, str]


def print_table(*measures: Callable[[Path], Iterator[Row]]) -> None:
    """Names on the command line choose among the measures."""
    print("| Measure | Result | Target |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for measure in measures:
            if measure.__name__ in sys.argv[1:] or not sys.argv[1:]:
                for row in measure(Path(scratch)):
                    print(f"| {' | '.join(row)} |", flush=True)


def peak_megabytes(command: list[object]) -> float:
    """The sum of the peaks of the command and its worker."""
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peaks: dict[str, int] = {}
    while process.poll() is None:
        try:
            tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
            for pid in (str(process.pid), *" ".join(t.read_text() for t in tasks).split()):
                status = Path(f"/proc/{pid}/status").read_text()
                if (
                    pid == str(process.pid)
                    or b"worker.py" in Path(f"/proc/{pid}/cmdline").read_bytes()
                ):
                    peaks[pid] = int(status.split("VmHWM:")[1].split()[0])
        except (OSError, IndexError):
            pass  # A process ended between two reads.
        time.sleep(0.05)
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return sum(peaks.values()) / 1024
