"""Master overhead: four trivial FMUs in a ring of eight connections, beside an FMPy loop."""

import math
import time
from pathlib import Path

import fmpy

import contactor_hil

STEP = 50e-6
NAMES = "abcd"


def ring_scenario(folder: Path, fmu: Path, recorded: bool) -> Path:
    links = [
        f"{NAMES[k - 1]}.y{port} -> {NAMES[k]}.u{port}"
        for k in range(len(NAMES))
        for port in (1, 2)
    ]
    file = folder / "ring.yaml"
    file.write_text(
        "format: 1\n"
        f"components: {{{', '.join(f'{name}: {fmu.name}' for name in NAMES)}}}\n"
        f"connections: [{', '.join(links)}]\n"
        f"record: {{every: {STEP if recorded else 1000}}}\n"
    )
    return file


def ours(folder: Path, fmu: Path, steps: int, recorded: bool = False) -> tuple[float, float]:
    """Seconds per step, and the last output, which shows that the same system ran."""
    scenario = ring_scenario(folder, fmu, recorded)
    result = contactor_hil.run(scenario, stop=steps * STEP, out=folder / "out", report=False)
    last = math.nan if recorded else float(result.signals["d.y1"][-1])
    return result.summary["timing"]["wall_time"] / steps, last


def fmpy_loop(folder: Path, fmu: Path, steps: int) -> tuple[float, float]:
    description = fmpy.read_model_description(fmu)
    unpacked = fmpy.extract(fmu, folder / "unpacked")
    references = {v.name: v.valueReference for v in description.modelVariables}
    inputs = [references["u1"], references["u2"]]
    outputs = [references["y1"], references["y2"], references["y3"]]
    slaves = [fmpy.instantiate_fmu(unpacked, description, "CoSimulation") for _ in NAMES]
    for slave in slaves:
        slave.setupExperiment(startTime=0.0)
        slave.enterInitializationMode()
        slave.exitInitializationMode()
    values = [0.0, 0.0, 0.0]
    start = time.perf_counter()
    for tick in range(steps):
        for slave in slaves:
            slave.setReal(inputs, values[:2])
            slave.doStep(tick * STEP, STEP)
            values = slave.getReal(outputs)
    elapsed = time.perf_counter() - start
    for slave in slaves:
        slave.terminate()
        slave.freeInstance()
    return elapsed / steps, values[0]
