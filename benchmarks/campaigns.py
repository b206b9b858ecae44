"""Measures the figures on sweeps in docs/reference/performance.md.

Run: python benchmarks/campaigns.py
"""

import time
from collections.abc import Iterator
from pathlib import Path

from common import CHIL, Row, peak_megabytes, print_table

import contactor_hil

# The shipped scenario `dip` lasts one second.
SWEEP = """\
format: 1
scenario: dip
random:
  count: %d
  vary:
    voltage: {min: 100 V, max: 250 V}
    electromagnet.coil_resistance: {sigma: 3 %%}
    mechanics.release_stiffness: {tolerance: 10 %%}
"""
# The coil holds for five seconds, and then has its dip.
LATE_DIP = """\
format: 1
system: contactor
stop: 5.5 s
parameters: {level: 0 %, length: 20 ms}
events:
  - {at: 100 ms, set: {ecc.supply_on: true}}
  - {when: contacts, after: 5 s, set: {ecc.supply_level: $level}, for: $length}
expect: {unintended_openings: {max: 1}}
"""
DIPS = "level: {from: 0, to: 0.6, count: 20}, length: {from: 5 ms, to: 200 ms, count: 50}"
VOLTAGES = "voltage: [110 V, 230 V]"


def timed(folder: Path, sweep: str, *options: str) -> tuple[float, float]:
    """The whole command's seconds, and its peak memory."""
    (folder / "sweep.yaml").write_text(sweep)
    start = time.perf_counter()
    megabytes = peak_megabytes(
        [CHIL, "sweep", folder / "sweep.yaml", "--out", folder / "out", *options]
    )
    return time.perf_counter() - start, megabytes


def sweeps(folder: Path) -> Iterator[Row]:
    timed(folder, SWEEP % 2, "--no-report")
    seconds, few = timed(folder, SWEEP % 1000)
    yield "1,000 one-second cases, with the report", f"{seconds:.1f} s", "20 s"
    longer, many = timed(folder, SWEEP % 10_000)
    yield "10,000 of them", f"{longer:.0f} s, {600_000 / longer:,.0f} a minute", "15,000 a minute"
    yield "Peak memory of all processes, for each", f"{few:.0f} MB and {many:.0f} MB", "flat"
    one, two = (
        timed(folder, SWEEP % 2000, "--no-report", "--workers", workers)[0] for workers in "12"
    )
    yield "2,000 cases, two workers over one", f"{one / two:.2f} times as fast", "1.7"


def shared_start(folder: Path) -> Iterator[Row]:
    """With the voltage changing fastest, no case begins as the one before it."""
    (folder / "late.yaml").write_text(LATE_DIP)
    for controller in ("controller", "product_firmware"):
        seconds, tables = [], []
        for grid in (f"{VOLTAGES}, {DIPS}", f"{DIPS}, {VOLTAGES}"):
            sweep = f"format: 1\nscenario: late.yaml\ngrid: {{{grid}}}"
            seconds.append(timed(folder, sweep, "--use", f"controller={controller}")[0])
            cases = contactor_hil.load_campaign(folder / "out").cases()
            tables.append(sorted(str((sorted(c["values"].items()), c["metrics"])) for c in cases))
        if tables[0] != tables[1]:
            raise SystemExit("cases that share their start give other results")
        figure = f"{seconds[0]:.1f} s, {seconds[1] / seconds[0]:.1f} times as fast as in full"
        yield f"2,000 cases that share 5.1 s of 5.5 s, `{controller}`", figure, "3"


if __name__ == "__main__":
    print_table(sweeps, shared_start)
