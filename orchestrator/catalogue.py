"""What ships with the package, what a model or scenario holds, and starting a project."""

import os
from pathlib import Path
from typing import Any

from contactor_hil import models
from contactor_hil.fmus.description import Fmu, describe
from contactor_hil.fmus.errors import BadInputError, located, unknown
from contactor_hil.fmus.sources import Source, unpacked_fmu

from .scenario.benches import adapter_source
from .scenario.document import read_document
from .scenario.draft import DEFAULT_SYSTEM
from .scenario.experiment import Experiment, resolve
from .scenario.faults import INPUT_FAULTS, MODEL_FAULTS
from .scenario.reading import read_draft
from .scenario.shipped import (
    EXAMPLE_FIRMWARE,
    FOLDER,
    USUAL_BENCH,
    shipped_benches,
    shipped_contactors,
    shipped_scenarios,
    shipped_suites,
    shipped_sweeps,
    shipped_systems,
)
from .scenario.sources import ADAPTER, find_source


def shipped() -> dict[str, dict[str, str]]:
    """Each kind of thing that is built in, such as `models`, by name and with descriptions."""
    from contactor_hil.fmus.interface import summary_of

    from .scenario.bench_file import read_bench

    return {
        "scenarios": {name: read_draft(name).description for name in shipped_scenarios()},
        "systems": {name: read_draft(name).description for name in shipped_systems()},
        "contactors": {name: _description(file) for name, file in shipped_contactors().items()},
        "suites": {name: _description(file) for name, file in shipped_suites().items()},
        "sweeps": {name: _description(file) for name, file in shipped_sweeps().items()},
        "models": {name: summary_of(model) for name, model in models._BUILT_IN.items()},
        "firmware": {EXAMPLE_FIRMWARE.stem: "The reference controller in C, in integer arithmetic"},
        "benches": {name: read_bench(name).description for name in shipped_benches()},
        "faults": {
            **{name: _meaning(name) for name in MODEL_FAULTS},
            **{f"COMPONENT.INPUT.{kind}": meaning for kind, meaning in INPUT_FAULTS.items()},
        },
    }


def _description(file: Path) -> str:
    return read_document(file).entries("a file")["description"].text("description").value


def _meaning(fault: str) -> str:
    owner, _, name = fault.partition(".")
    model = models._BUILT_IN.get(owner, models.Mechanics2)
    return model._variables[name].description.removeprefix("fault: ")


def inspect(
    target: str | os.PathLike[str], *, plot: str | os.PathLike[str] | None = None
) -> dict[str, Any]:
    """A model's variables, a scenario's system or a contactor's values, as plain data.

    They are checked as they would be for a run. `plot` is an HTML file for a contactor's tables.
    """
    text = os.fspath(target)
    if _is_contactor(text):
        return _of_contactor(resolve(read_draft(DEFAULT_SYSTEM, text)), plot)
    if plot is not None:
        raise BadInputError("--plot goes with a contactor file")
    named = [*models._BUILT_IN, *shipped_scenarios(), *shipped_systems()]
    lower = text.lower()
    is_named = text in (*models._BUILT_IN, EXAMPLE_FIRMWARE.stem, ADAPTER)
    if is_named or lower.endswith((".fmu", ".py", ".c")) or ".py:" in lower:
        source = _usual_adapter() if text == ADAPTER else find_source(text, Path())
        with located(None, text):
            return _of_model(describe(unpacked_fmu(source)))
    if text not in named and text.replace("-", "_").isidentifier() and not Path(text).exists():
        raise BadInputError(f"{unknown('model or scenario', text, named)}, or a file")
    return _of_scenario(resolve(read_draft(text)))


def _is_contactor(text: str) -> bool:
    if not (text.lower().endswith((".yaml", ".yml")) and os.path.isfile(text)):  # noqa: PTH113
        return text in shipped_contactors()
    root = read_document(Path(text).absolute())
    return root.is_mapping and bool({"product", "magnet"} & root.entries("a file").keys())


def _of_contactor(experiment: Experiment, plot: str | os.PathLike[str] | None) -> dict[str, Any]:
    product, table = experiment.draft.product, experiment.table
    assert product is not None
    notes = list(experiment.draft.notes)
    stroke = experiment.start_of("mechanics.roof_position")
    if table and isinstance(stroke, float) and table.positions[-1] < stroke * (1 - 1e-6):
        notes.append(
            f"The table covers {1e3 * table.positions[-1]:g} mm of a {1e3 * stroke:g} mm stroke."
        )
    if plot is not None:
        from .identification.table_plots import plot_table

        plot_table(product.name, table, notes, Path(plot))
    about = _of_scenario(experiment)
    return {
        "kind": "contactor",
        "name": product.name,
        "description": str(product.file),
        "components": {name: part["source"] for name, part in about["components"].items()},
        "set": about["set"],
        "table": table and table._asdict(),
        "notes": notes,
    }


def _usual_adapter() -> Source:
    from .scenario.bench_file import read_bench

    return adapter_source(read_bench(USUAL_BENCH).bench)


def _of_model(fmu: Fmu) -> dict[str, Any]:
    return {
        "kind": "model",
        "name": fmu.model_name,
        "description": fmu.description,
        "tool": fmu.tool,
        "platforms": fmu.platforms(),
        "fmi": fmu.version,
        "interfaces": [
            *["co-simulation"] * bool(fmu.co_simulation),
            *["Model Exchange"] * bool(fmu.model_exchange),
        ],
        "variables": {
            name: {
                "causality": variable.causality,
                "variability": variable.variability,
                "type": variable.type,
                "start": variable.typed(variable.start),
                "unit": variable.unit,
                "min": variable.min,
                "max": variable.max,
                "description": variable.description,
            }
            for name, variable in fmu.variables.items()
        },
    }


def _of_scenario(experiment: Experiment) -> dict[str, Any]:
    return {
        "kind": "scenario",
        "name": experiment.draft.name,
        "description": experiment.draft.description,
        "file": str(experiment.draft.file),
        "algorithm": experiment.algorithm,
        "step": float(experiment.step),
        "stop": None if experiment.stop is None else experiment.time(experiment.stop),
        "components": {
            component.name: {
                "source": component.source.text,
                "step": experiment.time(component.period),
            }
            for component in experiment.system.components
        },
        "connections": [f"{c.source.name} -> {c.target.name}" for c in experiment.connections],
        "set": {signal.name: signal.variable.typed(value) for signal, value in experiment.starts},
        "roles": {name: role.signal.name for name, role in experiment.roles.items()},
        "events": len(experiment.events),
        "recorded": [signal.name for signal in experiment.recorded],
        "expect": [expectation.name for expectation in experiment.expectations],
    }


def init(folder: str | os.PathLike[str] = ".") -> list[Path]:
    """Write the files of a new project. Nothing is written if one of them exists."""
    from contactor_hil.adapters.firmware.project import HEADER

    templates = {
        file.name: file for file in sorted((FOLDER / "starter").iterdir()) if file.is_file()
    }
    templates.update({"firmware.c": EXAMPLE_FIRMWARE, HEADER.name: HEADER})
    templates["contactor.yaml"] = shipped_contactors()["af370"]
    templates["bench.yaml"] = shipped_benches()[USUAL_BENCH]
    for kind, files in (("suites", shipped_suites()), ("sweeps", shipped_sweeps())):
        templates.update({f"{kind}/{file.name}": file for file in files.values()})
    targets = [Path(folder, name) for name in templates]
    try:
        if taken := [str(target) for target in targets if os.path.lexists(target)]:
            raise BadInputError(f"nothing was written, because these exist: {', '.join(taken)}")
        for template, target in zip(templates.values(), targets, strict=True):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(template.read_bytes())
    except OSError as error:
        raise BadInputError(f"cannot write to {os.fspath(folder)}: {error.strerror}") from None
    return targets
