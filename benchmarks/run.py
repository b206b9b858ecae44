"""Measures the figures in docs/performance.md. Needs Linux. Run: python benchmarks/run.py"""

import math
import os
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import overhead
from common import CHIL, CYCLING, Row, peak_megabytes, print_table

import contactor_hil

REPEATS = 15


def contactor_speed(folder: Path) -> Iterator[Row]:
    scenario = folder / "cycling.yaml"
    scenario.write_text(CYCLING % "10 ms")
    cores = os.sched_getaffinity(0)
    # The worker inherits this, so loop and supervisor share the one core.
    os.sched_setaffinity(0, {min(cores)})
    os.environ["CHIL_BENCHMARK"] = "a changed environment starts a new worker"
    variants = {
        "Default system": ({}, "50"),
        "With `mechanics4` and `ecc_switched`": (
            {"mechanics": "mechanics4", "ecc": "ecc_switched"},
            "",
        ),
    }
    for label, (use, target) in variants.items():
        runs = [contactor_hil.run(scenario, use=use, stop=40) for _ in range(REPEATS)]
        factor = median(run.summary["timing"]["real_time_factor"] for run in runs)
        yield f"{label}, one core", f"{factor:.0f} times real time", target and f"{target} or more"
    del os.environ["CHIL_BENCHMARK"]
    os.sched_setaffinity(0, cores)


def master_overhead(folder: Path) -> Iterator[Row]:
    (fmu,) = contactor_hil.build(f"{Path(__file__).with_name('ring.py')}:Link", out=folder)
    if not math.isclose(
        overhead.ours(folder, fmu, 999)[1], overhead.fmpy_loop(folder, fmu, 999)[1]
    ):
        raise SystemExit("the two masters disagree, so their times cannot be compared")
    pairs = [
        (overhead.ours(folder, fmu, 5_000_000)[0], overhead.fmpy_loop(folder, fmu, 20_000)[0])
        for _ in range(REPEATS)
    ]
    ours, peer = (median(times) for times in zip(*pairs, strict=True))
    to_csv = median(overhead.ours(folder, fmu, 500_000, recorded=True)[0] for _ in range(REPEATS))
    yield "Ring, FMPy loop", f"{peer * 1e6:.1f} µs a step", ""
    yield (
        "Ring, our master",
        f"{ours * 1e6:.3f} µs a step, {peer / ours:.0f} times less",
        "100 times less",
    )
    yield "Ring, 12 signals to CSV at every step", f"{to_csv * 1e6:.2f} µs a step", ""


def fmi_versions(folder: Path) -> Iterator[Row]:
    link = f"{Path(__file__).with_name('ring.py')}:Link"
    scenario = folder / "cycling.yaml"
    scenario.write_text(CYCLING % "10 ms")
    models = {"controller": "controller", "ecc": "ecc", "electromagnet": "electromagnet"}
    models["mechanics"] = "mechanics2"

    def ring_seconds(fmi: int) -> float:
        (fmu,) = contactor_hil.build(link, out=folder, fmi=fmi)
        return overhead.ours(folder, fmu, 5_000_000)[0]

    def system_seconds(fmi: int) -> float:
        files = contactor_hil.build(*models.values(), out=folder, fmi=fmi)
        result = contactor_hil.run(scenario, use=dict(zip(models, files, strict=True)), stop=40)
        return float(result.summary["timing"]["wall_time"])

    for label, seconds in (("Ring", ring_seconds), ("Default system", system_seconds)):
        ratio = median(seconds(3) / seconds(2) for _ in range(REPEATS))
        yield f"{label}, cost of FMI 3 over FMI 2", f"{ratio:.2f}", "1.2 or less"


def command_seconds(*arguments: object, **environment: str) -> float:
    start = time.perf_counter()
    command = [CHIL, *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True, env={**os.environ, **environment})
    return time.perf_counter() - start


def start_up(folder: Path) -> Iterator[Row]:
    job = ("run", "close-hold-open", "--out", folder / "out")
    cache = {"CHIL_CACHE": str(folder / "empty-cache")}
    yield "First `chil run close-hold-open`", f"{command_seconds(*job, **cache):.1f} s", ""
    for flags, target in (((), ""), (("--no-report",), "1.5 s")):
        seconds = median(command_seconds(*job, *flags, **cache) for _ in range(REPEATS))
        yield (
            " ".join(("The same, warm", *(f"`{flag}`" for flag in flags))),
            f"{seconds:.2f} s",
            target,
        )


def memory(folder: Path) -> Iterator[Row]:
    scenario = folder / "cycling.yaml"
    scenario.write_text(CYCLING % "500 us")
    job = [CHIL, "run", scenario, "--out", folder / "out", "--stop"]
    short, long = (peak_megabytes([*job, seconds]) for seconds in (10, 600))
    yield (
        "Peak memory, 10 s and 600 s simulated",
        f"{short:.0f} MB and {long:.0f} MB",
        "under 300 MB, flat",
    )


if __name__ == "__main__":
    print_table(contactor_speed, master_overhead, fmi_versions, start_up, memory)
