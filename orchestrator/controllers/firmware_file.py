"""Reads a firmware project file: sources, compiler options and the microcontroller's values."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from contactor_hil.adapters.firmware.card import FirmwareCard
from contactor_hil.adapters.firmware.project import Firmware
from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Problems, shown
from contactor_hil.models._core.inspection import variables_of
from contactor_hil.models._core.variables import Scalar

from ..files.document import Node, Text, read_versioned
from ..files.quantities import quantity

FORMAT = 1
MOST_SOURCES = 2000
_PARAMETERS = ("period", "adc_bits", "adc_reference", "timer_frequency")
_KEYS = ("format", "sources", "include", "defines", "flags", *_PARAMETERS)


def read_firmware(file: Path) -> Firmware:
    root, fields = read_versioned(file, "a firmware project", FORMAT, _KEYS)
    problems, folder = Problems(), file.parent
    sources: dict[str, None] = {}
    flags: list[str] = []
    starts: list[tuple[str, Scalar]] = []
    for key, node in fields.items():
        with problems.collect(node.place, key):
            if key == "sources":
                sources.update(dict.fromkeys(_sources(node, folder)))
            elif key == "include":
                flags += (f"-I{_include_folder(text, folder)}" for text in node.texts(key))
            elif key == "defines":
                flags += _definitions(node)
            elif key == "flags":
                flags += (word for text in node.texts(key) for word in _words(text))
            elif key in _PARAMETERS:
                starts.append((key, _parameter(key, node.text(key).value)))
    problems.raise_any()
    if not 0 < len(sources) <= MOST_SOURCES:
        raise BadInputError(f"`sources` must name 1 to {MOST_SOURCES} C files", root.place)
    return Firmware(folder, tuple(sources), tuple(flags), tuple(starts))


def _spelled(text: Text) -> str:
    # A file written on Windows may use backslashes.
    return os.path.expanduser(text.value.replace("\\", "/"))  # noqa: PTH111


def _sources(node: Node, folder: Path) -> Iterator[str]:
    for text in node.texts("sources"):
        pattern = glob.escape(_spelled(text)).replace("[*]", "*")
        found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        files = sorted(os.path.normpath(name) for name in found if name.lower().endswith(".c"))
        if not files:
            raise BadInputError(f"no C file matches {shown(text.value)} in {folder}", text.place)
        yield from files


def _include_folder(text: Text, folder: Path) -> str:
    if not os.path.isdir(folder / _spelled(text)):  # noqa: PTH112
        raise BadInputError(f"no such folder: {shown(text.value)} in {folder}", text.place)
    return _spelled(text)


def _definitions(node: Node) -> Iterator[str]:
    for name, value in node.entries("defines").items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name):
            raise BadInputError(f"{shown(name)} is not a C name", value.place)
        yield f"-D{name}" if value.is_empty else f"-D{name}={value.text(name).value}"


def _words(text: Text) -> list[str]:
    try:
        return shlex.split(text.value)
    except ValueError as error:
        raise BadInputError(f"{shown(text.value)}: {error}", text.place) from None


def _parameter(name: str, text: str) -> Scalar:
    declared = variables_of(FirmwareCard)[name]
    number = quantity(text, declared.unit, units.parse(declared.unit))
    value = int(number) if declared.type is int and number.denominator == 1 else float(number)
    try:
        declared.starting_at(value)
    except (TypeError, ValueError) as error:
        raise BadInputError(str(error)) from None
    return value
