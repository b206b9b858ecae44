"""Puts a native FMU together, unpacked, in the cache."""

import inspect
import shutil
import struct
import uuid
from collections.abc import Mapping
from pathlib import Path

from contactor_hil.models import Model
from contactor_hil.models._variables import Scalar, Variable

from .. import cache, toolchain
from ..errors import BadInputError, Place, located
from ..fmi2_xml import model_description
from ..interface import interface_of
from ..loading import user_code
from ..translator.program import translate
from ..version import TOOL
from .c_model import fmu_source, model_code
from .c_names import identifier as c_identifier

_RUNTIME = Path(__file__).parent / "c"


def fmu_files(model: type[Model], name: str, starts: Mapping[str, Scalar]) -> dict[str, bytes]:
    """Every file of the FMU but its binary. `starts` goes by FMI variable name."""
    identifier = c_identifier(name)
    file = _file_of(model)
    with located(Place(str(file))):
        program = translate(model)
        variables = _with_starts(model, starts)
        interface = interface_of(program, variables)
        code = model_code(program, variables, interface.elements)
        tables = _table_data(model, file)
        runtime = toolchain.read_sources(_RUNTIME)
        # Tables stay out of the token, so that new ones need no new binary.
        token = f"{{{uuid.UUID(cache.digest(identifier, code, *runtime.values())[:32])}}}"
        description = summary_of(model)
        xml = model_description(identifier, token, description, TOOL, interface)
    sources = {**runtime, f"{identifier}.c": fmu_source(identifier, token, code)}
    files = {f"sources/{source}": text.encode() for source, text in sources.items()}
    if tables:
        files["resources/tables.bin"] = tables
    return {"modelDescription.xml": xml, **files}


def write_fmu(files: Mapping[str, bytes], folder: Path) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    sources = toolchain.read_sources(folder / "sources")
    (main,) = (name for name in sources if name.endswith(".c"))
    binaries = folder / "binaries" / toolchain.FMI2_PLATFORM
    binaries.mkdir(parents=True)
    library = toolchain.shared_library(sources, main)
    shutil.copy(library, binaries / Path(main).with_suffix(library.suffix))


def summary_of(model: type[Model]) -> str:
    return " ".join(inspect.cleandoc(model.__doc__ or "").split("\n\n")[0].split())


def _file_of(model: type[Model]) -> Path:
    module = inspect.getmodule(model)
    return Path(getattr(module, "__file__", None) or model.__name__)


def _with_starts(model: type[Model], starts: Mapping[str, Scalar]) -> dict[str, Variable]:
    variables = dict(model._variables)
    for label, value in starts.items():
        name, _, index = label.rstrip("]").partition("[")
        start = variables[name].start
        if isinstance(start, tuple):
            position = int(index) - 1
            variables[name] = variables[name].starting_at(
                [*start[:position], value, *start[position + 1 :]]
            )
        else:
            variables[name] = variables[name].starting_at(value)
    return variables


def _table_data(model: type[Model], file: Path) -> bytes:
    """The tables in the layout that `chil_resources.h` reads."""
    if not model._tables:
        return b""
    import numpy as np

    with user_code(file):
        instance = model()
    parts = [b"CHILTAB1"]
    for name, table in model._tables.items():
        if name not in vars(instance):
            raise BadInputError(f"load_tables() must assign self.{name}")
        try:
            values = np.asarray(getattr(instance, name), dtype="<f8")
        except (TypeError, ValueError):
            values = np.empty(0)
        if values.ndim != table.dimensions or not values.size or not np.isfinite(values).all():
            shape = "a list" if table.dimensions == 1 else "rows of equal length"
            raise BadInputError(f"the table {name!r} must be {shape} of finite numbers")
        parts += [struct.pack("<qq", len(values), values.size // len(values)), values.tobytes()]
    return b"".join(parts)
