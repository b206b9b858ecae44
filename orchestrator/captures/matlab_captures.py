"""Reads a MATLAB file as a capture: a result of Dymola or OpenModelica, or plain vectors."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from ..files.headings import time_columns
from .matlab_files import load_matlab, matlab_arrays
from .recording import Column, Group, Recording, columns_of

_UNIT_IN_DESCRIPTION = re.compile(r"\[([^\[\]|:]*+)[^\[\]]*\]\s*$")


def read_matlab(file: Path, start: bytes) -> Recording:
    notes: list[str] = []
    # Such tools write version 4, and name this matrix first.
    if b"Aclass" in start[:1000]:
        content = load_matlab(file, chars_as_strings=False)
        return Recording("Dymola or OpenModelica result", _of_result(content, notes), notes)
    arrays = {name: array.squeeze() for name, array in matlab_arrays(file, start).items()}
    lengths = [len(array) for array in arrays.values() if array.ndim == 1]
    groups: dict[int, Group] = {}
    for name, array in arrays.items():
        is_across = (
            array.ndim == 2
            and len(array) not in lengths
            and (array.shape[1] in lengths or array.shape[1] > len(array))
        )
        for column in columns_of(name, "", array.T if is_across else array, notes):
            # The order of variables says nothing, so a short name counts in any place.
            is_rising = name.lower().endswith("_time") and (np.diff(column.values) > 0).all()
            column.is_time = bool(is_rising) or (
                bool(time_columns([(name.rpartition(".")[2], "")])) and name[-1] not in "xX"
            )
            groups.setdefault(len(column.values), Group("", [])).columns.append(column)
    return Recording(
        "MATLAB vectors", [part for g in groups.values() for part in _by_owner(g)], notes
    )


def _by_owner(group: Group) -> list[Group]:
    """Structures that each have a time of their own are groups of their own."""
    if sum(bool(column.is_time) for column in group.columns) < 2:
        return [group]
    owners: dict[str, list[Column]] = {}
    for column in group.columns:
        owners.setdefault(column.name.partition(".")[0] if "." in column.name else "", []).append(
            column
        )
    # Among plain vectors nothing tells which time is whose.
    for column in (c for cs in owners.values() if sum(bool(c.is_time) for c in cs) > 1 for c in cs):
        column.is_time = False
    return [Group("", columns) for columns in owners.values()]


def _of_result(content: dict[str, Any], notes: list[str]) -> list[Group]:
    """A variable is a row of a block, and a negative row is an alias with the opposite sign."""
    is_transposed = "binTrans" in _texts(content["Aclass"])

    def matrix(name: str) -> Any:
        return content[name].T if is_transposed else content[name]

    names = _texts(matrix("name"))
    descriptions = _texts(matrix("description")) if "description" in content else []
    found = (
        _UNIT_IN_DESCRIPTION.search("".join(descriptions[k : k + 1])) for k in range(len(names))
    )
    units = [unit[1] if unit else "" for unit in found]
    groups: dict[int, Group] = {}
    for name, unit, (block, row, *_) in zip(names, units, matrix("dataInfo").tolist(), strict=True):
        if block == 0 or (abs(row) == 1 and name.lower() == "time"):
            continue
        data = matrix(f"data_{block}")
        if block not in groups:
            groups[block] = Group("", columns_of(names[0], units[0], data[:, 0], notes))
            groups[block].columns[0].is_time = True
        for column in columns_of(name, unit, data[:, abs(row) - 1], notes):
            values = column.values if row > 0 else 0.0 - column.values
            groups[block].columns.append(Column(name, unit, values, is_time=False))
    return list(groups.values())


def _texts(characters: Any) -> list[str]:
    return ["".join(row).rstrip("\0 ") for row in characters]
