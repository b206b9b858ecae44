"""Each master steps an SSP of FMI 2 FMUs, and gives the seconds for a step and one last output.

Run: python benchmarks/masters.py MASTER SSP STEPS SIGNAL [CSV_FOLDER]. Only stepping is timed.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import fmpy
import numpy as np
from fmpy.model_description import CoSimulation, ModelDescription, ModelVariable, Unknown
from fmpy.ssp.ssd import read_ssd


class Job(NamedTuple):
    ssp: Path
    steps: int
    component: str
    variable: str
    # Where every output goes at every step, if anywhere.
    csv: Path | None
    scratch: Path
    step: float = 50e-6


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def ours(job: Job) -> tuple[float, float]:
    import contactor_hil

    (scenario := job.scratch / "scenario.yaml").write_text(
        f"format: 1\nsystem: {job.ssp}\nrecord: {{every: {job.step if job.csv else 1000}}}"
    )
    with contactor_hil.Simulation(scenario, out=job.csv, report=False) as simulation:
        seconds = timed(lambda: simulation.advance(job.steps * job.step))
        return seconds, simulation.get(f"{job.component}.{job.variable}")


def parts_of(job: Job) -> tuple[dict[str, Path], list[Any]]:
    folder, system = Path(fmpy.extract(job.ssp, job.scratch / "ssp")), read_ssd(job.ssp).system
    wires = [wire for wire in system.connections if wire.startElement and wire.endElement]
    return {element.name: folder / element.source for element in system.elements}, wires


def started(file: Path, folder: Path) -> tuple[Any, dict[str, ModelVariable]]:
    description = fmpy.read_model_description(file, validate=False)
    slave = fmpy.instantiate_fmu(fmpy.extract(file, folder), description, "CoSimulation")
    slave.setupExperiment(startTime=0.0)
    slave.enterInitializationMode()
    slave.exitInitializationMode()
    return slave, {variable.name: variable for variable in description.modelVariables}


def fmpy_loop(job: Job) -> tuple[float, float]:
    """With one call for all of a component's inputs or outputs of one type."""
    files, wires = parts_of(job)
    sources = {(w.endElement, w.endConnector): (w.startElement, w.startConnector) for w in wires}
    values, plan, rows = {}, [], []
    for name, file in files.items():
        slave, variables = started(file, job.scratch / name)
        setters, getters = [], []
        for kind in ("Real", "Integer", "Boolean"):
            own = [v for v in variables.values() if v.type == kind]
            if inputs := [v for v in own if (name, v.name) in sources]:
                keys = [sources[name, v.name] for v in inputs]
                setters.append(
                    (getattr(slave, f"set{kind}"), [v.valueReference for v in inputs], keys)
                )
            if outputs := [v for v in own if v.causality == "output"]:
                keys, references = (
                    [(name, v.name) for v in outputs],
                    [v.valueReference for v in outputs],
                )
                getters.append((getattr(slave, f"get{kind}"), references, keys))
                values.update(zip(keys, getters[-1][0](references), strict=True))
        plan.append((slave, setters, getters))

    def loop() -> None:
        for tick in range(job.steps):
            for slave, setters, getters in plan:
                for write, references, keys in setters:
                    write(references, [values[key] for key in keys])
                slave.doStep(tick * job.step, job.step)
                for read, references, keys in getters:
                    values.update(zip(keys, read(references), strict=False))
            if job.csv:
                rows.append([tick * job.step, *values.values()])
        if job.csv:
            np.savetxt(job.csv / "fmpy.csv", rows, "%.17g", ",")

    return timed(loop), values[job.component, job.variable]


def fmpy_container(job: Job) -> tuple[float, float]:
    """In one long step, or one step at a time for recording."""
    from fmpy.container_fmu.cli import create_container_fmu
    from fmpy.container_fmu.config import Component, Configuration, Connection

    files, wires = parts_of(job)
    parts = {n: Component(n, file, fmpy.read_model_description(file)) for n, file in files.items()}
    own = {
        (n, v.name): v for n, part in parts.items() for v in part.modelDescription.modelVariables
    }
    mappings = {
        ModelVariable(name=f"{n}.{v.name}", type="Real", causality="output"): [(parts[n], v)]
        for (n, _), v in own.items()
        if v.causality == "output" and v.type == "Real"
    }
    description = ModelDescription(
        fmiVersion="2.0",
        modelName="container",
        instantiationToken="container",
        coSimulation=CoSimulation(fixedInternalStepSize=job.step),
        modelVariables=[
            ModelVariable(name="time", type="Real", causality="independent"),
            *mappings,
        ],
        outputs=[Unknown(variable=variable) for variable in mappings],
        initialUnknowns=[Unknown(variable=variable) for variable in mappings],
    )
    grouped: dict[tuple[str, str, str], Connection] = {}
    for wire in wires:
        source, target = (
            own[wire.startElement, wire.startConnector],
            own[wire.endElement, wire.endConnector],
        )
        empty = Connection(parts[wire.startElement], [], parts[wire.endElement], [])
        connection = grouped.setdefault((wire.startElement, wire.endElement, source.type), empty)
        # FMPy's container knows a connection's type only by its FMI 3 name.
        kind = {"Real": "Float64", "Integer": "Int32"}.get(source.type, source.type)
        connection.startConnectors.append(
            ModelVariable(type=kind, valueReference=source.valueReference)
        )
        connection.endConnectors.append(target)
    (job.scratch / "building").mkdir()
    configuration = Configuration(
        False, description, [*parts.values()], [*grouped.values()], mappings
    )
    create_container_fmu(configuration, job.scratch / "building", job.scratch / "container.fmu")
    slave, variables = started(job.scratch / "container.fmu", job.scratch / "container")
    outputs = [variable.valueReference for variable in mappings]

    def record() -> None:
        rows = []
        for tick in range(job.steps):
            slave.doStep(tick * job.step, job.step)
            rows.append([tick * job.step, *slave.getReal(outputs)])
        np.savetxt(job.csv / "container.csv", rows, "%.17g", ",")

    seconds = timed(record if job.csv else lambda: slave.doStep(0.0, job.steps * job.step))
    return seconds, slave.getReal([variables[f"{job.component}.{job.variable}"].valueReference])[0]


def ecos(job: Job) -> tuple[float, float]:
    import ecospy

    with ecospy.EcosSimulation(ssp_path=str(job.ssp), step_size=job.step) as simulation:
        if job.csv:
            outputs = [
                f"{name}::{variable.name}"
                for name, file in parts_of(job)[0].items()
                for variable in fmpy.read_model_description(file).modelVariables
                if variable.causality == "output"
            ]
            simulation.add_csv_writer(str(job.csv / "ecos.csv"), identifiers=outputs)
        simulation.init()
        seconds = timed(lambda: simulation.step(job.steps))
        value = simulation.get_real(f"{job.component}::{job.variable}")
        simulation.terminate()
    return seconds, value


def libcosim(job: Job) -> tuple[float, float]:
    from libcosimpy.CosimExecution import CosimExecution
    from libcosimpy.CosimLogging import CosimLogLevel, log_output_level
    from libcosimpy.CosimObserver import CosimObserver

    log_output_level(CosimLogLevel.ERROR)
    execution = CosimExecution.from_ssp_file(str(job.ssp), round(job.step * 1e9))
    if job.csv:
        execution.add_observer(writer := CosimObserver.create_to_dir(str(job.csv)))  # noqa: F841
    seconds = timed(lambda: execution.step(job.steps - 1))
    # Watching has a cost of its own, so it is left to the last step.
    execution.add_observer(watcher := CosimObserver.create_last_value())
    execution.step()
    index = execution.slave_index_from_instance_name(job.component)
    (variable,) = (v for v in execution.slave_variables(index) if v.name.decode() == job.variable)
    return seconds, watcher.last_real_values(index, [variable.reference])[0]


if __name__ == "__main__":
    master, ssp, steps, signal, *csv = sys.argv[1:]
    with tempfile.TemporaryDirectory() as scratch:
        given = Job(
            Path(ssp), int(steps), *signal.split("."), Path(*csv) if csv else None, Path(scratch)
        )
        elapsed, last = globals()[master](given)
    print(elapsed / given.steps, last)
