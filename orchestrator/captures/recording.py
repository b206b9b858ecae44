"""What a format's reader finds in a file, before anything is made of it."""

import importlib
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from contactor_hil.fmus.errors import BadInputError

from ..files.cells import Numbers
from ..files.table import Table


@dataclass
class Column:
    """Samples under the name and the unit that the file gives them. NaN is a missing one."""

    # Empty if the file gives none.
    name: str
    unit: str
    values: Numbers
    # The format says that these are times. None leaves it to the name.
    is_time: bool | None = None


class Sampling(NamedTuple):
    """Even steps that a header states, in this unit."""

    start: float
    increment: float
    unit: str = "s"


@dataclass
class Group:
    """Columns of one length, with times among them or in `sampling`."""

    name: str
    columns: list[Column]
    sampling: Sampling | None = None


@dataclass
class Recording:
    """A file's groups, with notes on what its reader assumed or left out."""

    layout: str
    groups: list[Group]
    notes: list[str] = field(default_factory=list)
    # The one group's columns, if they are of text or a workbook.
    table: Table | None = None
    # The instrument samples evenly, but may print its times with too few digits.
    is_even: bool = False


def optional_module(name: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise BadInputError(f"{purpose} needs a further package: pip install {name}") from None


def columns_of(name: str, unit: object, samples: Any, notes: list[str]) -> list[Column]:
    """Makes a column of a vector, or one for each element of an array that each sample is."""
    array, written = np.asarray(samples), str(unit or "")
    if array.dtype.kind in "Mm" and array.ndim == 1 and array.size:
        elapsed = array - array[0] if array.dtype.kind == "M" else array
        seconds = elapsed.astype("m8[ns]") / np.timedelta64(1, "s")
        return [Column(name, "s", seconds, is_time=True)]
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiub" or not array.size:
        notes.append(f"{name} has no plain numbers, and was left out.")
        return []
    # By way of its shortest text, a single-precision 0.1 stays 0.1.
    is_short = array.dtype == np.float32 and array.size <= 100_000
    numbers = (array.astype(str) if is_short else array).astype(np.float64)
    numbers[np.isinf(numbers)] = np.nan
    if array.ndim == 1:
        return [Column(name, written, numbers)]
    return [Column(f"{name}[{k}]", written, part) for k, part in enumerate(numbers.T, start=1)]
