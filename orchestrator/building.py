"""Writing models as FMU files."""

import os
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from contactor_hil import models as library
from contactor_hil.fmus import archive
from contactor_hil.fmus.description import FmuVariable, describe
from contactor_hil.fmus.errors import BadInputError, Place, Problems, unknown
from contactor_hil.fmus.sources import Source, find_source, unpacked_fmu

from .scenario.quantities import setting

Value = bool | int | float | str


def build(
    *models: str, out: str | os.PathLike[str] = "fmu", set: Mapping[str, Value] | None = None
) -> list[Path]:
    """Write `out/<model>.fmu` for each built-in name or `file.py:Class`, as `chil build` does.

    With no model named, every built-in one is built. `set` changes start values, in each model
    that has the variable.
    """
    sources = _sources(models or tuple(library._BUILT_IN))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        folders = list(pool.map(unpacked_fmu, sources))
        if set:
            starts = _starts([describe(folder).variables for folder in folders], set)
            folders = list(pool.map(unpacked_fmu, sources, starts))
    targets = [Path(out, f"{source.name}.fmu") for source in sources]
    for folder, target in zip(folders, targets, strict=True):
        archive.pack(folder, target)
    return targets


def _sources(models: tuple[str, ...]) -> list[Source]:
    problems = Problems()
    sources: dict[str, Source] = {}
    for model in models:
        with problems.collect():
            source = find_source(os.fspath(model), Path())
            if source.is_archive:
                raise BadInputError(f"{model} is an FMU already")
            if sources.setdefault(source.name.lower(), source) != source:
                raise BadInputError(f"two of the models would be written to {source.name}.fmu")
    problems.raise_any()
    return list(sources.values())


def _starts(
    interfaces: list[dict[str, FmuVariable]], settings: Mapping[str, Value]
) -> list[dict[str, bool | int | float]]:
    problems = Problems()
    starts: list[dict[str, bool | int | float]] = [{} for _ in interfaces]
    settable = {n: None for found in interfaces for n, v in found.items() if v.start is not None}
    for name, text in settings.items():
        with problems.collect(Place(f"--set {name}={text}")):
            if name not in settable:
                raise BadInputError(unknown("parameter, input or start value", name, settable))
            for variables, chosen in zip(interfaces, starts, strict=True):
                if name in variables and variables[name].start is not None:
                    value = variables[name].typed(setting(str(text), variables[name]))
                    assert isinstance(value, int | float)
                    chosen[name] = value
    problems.raise_any()
    return starts
