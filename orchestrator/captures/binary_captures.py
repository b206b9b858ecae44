"""Reads captures from TDMS, MDF, Parquet and the result files of Modelica tools."""

import importlib
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError

from ..files.cells import Numbers
from ..files.headings import split_time, split_unit
from ..files.shape import time_column
from ..files.table import check_value_count
from .capture import Channel, in_seconds
from .matlab_files import load_matlab

_UNIT_IN_DESCRIPTION = re.compile(r"\[([^\[\]|:]*+)[^\[\]]*\]\s*$")


def optional_module(name: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ImportError:
        raise BadInputError(f"{purpose} needs a further package: pip install {name}") from None


def _numbers(values: Any) -> Numbers | None:
    array = np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "fiub" or not array.size:
        return None
    # By way of its shortest text, a single-precision 0.1 stays 0.1.
    is_short = array.dtype == np.float32 and array.size <= 100_000
    numbers = (array.astype(str) if is_short else array).astype(np.float64)
    numbers[np.isinf(numbers)] = np.nan
    return numbers


def _unit(text: object) -> str:
    written = str(text or "")
    return written if units.spelled(written) else ""


def _told_apart(found: Iterable[tuple[str, Channel]]) -> list[Channel]:
    """Puts the group's name in front of each channel name that several groups have."""
    listed = list(found)
    counts = Counter(channel.name for _, channel in listed)
    return [
        replace(c, name=f"{group}/{c.name}") if counts[c.name] > 1 else c for group, c in listed
    ]


def read_tdms(file: Path, notes: list[str]) -> list[Channel]:
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    log_manager.set_level(logging.ERROR)
    content = TdmsFile.read(file)
    if content.file_status.incomplete_final_segment:
        notes.append("The file ends in the middle of its data, so its last samples are lost.")
    groups = [group.channels() for group in content.groups()]
    stamps = (c.properties.get("wf_start_time") for channels in groups for c in channels)
    earliest = min((stamp for stamp in stamps if isinstance(stamp, np.datetime64)), default=None)
    return _told_apart(
        pair for channels in groups for pair in _tdms_group(channels, earliest, notes)
    )


def _tdms_group(
    channels: list[Any], earliest: Any, notes: list[str]
) -> Iterator[tuple[str, Channel]]:
    index = time_column([channel.name for channel in channels])
    times: dict[tuple[float, float, int], Numbers] = {}
    clock = None
    if index is not None:
        stamps, about = channels[index][:], channels[index].properties
        stated = _unit(about.get("unit_string")) or split_time(channels[index].name)[1]
        written = stated if stamps.dtype.kind != "M" and units.is_time(stated) else "s"
        clock = _numbers(
            (stamps - stamps[0]) / np.timedelta64(1, "s")
            if stamps.dtype.kind == "M" and len(stamps)
            else stamps
        )
        clock = None if clock is None else in_seconds(clock, written, notes)
    for channel in (c for k, c in enumerate(channels) if k != index):
        about, values, time = channel.properties, _numbers(channel[:]), clock
        if (
            values is not None
            and (time is None or len(time) != len(values))
            and about.get("wf_increment")
        ):
            start = float(about.get("wf_start_offset", 0.0))
            if isinstance(stamp := about.get("wf_start_time"), np.datetime64):
                start += float((stamp - earliest) / np.timedelta64(1, "s"))
            key = (start, float(f"{about['wf_increment']:.14g}"), len(values))
            if key not in times:
                times[key] = np.round(start + key[1] * np.arange(len(values), dtype=np.float64), 15)
            time = times[key]
        if values is None or time is None or len(time) != len(values):
            notes.append(f"{channel.name} has no numbers or no time, and was left out.")
            continue
        unit = _unit(about.get("unit_string") or about.get("NI_UnitDescription"))
        yield channel.group_name, Channel(channel.name, unit, time, values)


def read_mdf(file: Path, notes: list[str]) -> list[Channel]:
    found = []
    with file.open("rb") as stream, optional_module("asammdf", "MDF").MDF(stream) as content:
        for number, group in enumerate(content.groups):
            master = content.masters_db.get(number)
            wanted = [(None, number, k) for k in range(len(group.channels)) if k != master]
            for signal in content.select(
                wanted, ignore_value2text_conversions=True, copy_master=False
            ):
                if (values := _numbers(signal.samples)) is None:
                    notes.append(f"{signal.name} has no plain numbers, and was left out.")
                    continue
                if signal.invalidation_bits is not None:
                    values[np.asarray(signal.invalidation_bits, bool)] = np.nan
                time = np.asarray(signal.timestamps, np.float64)
                found.append(
                    (f"group{number + 1}", Channel(signal.name, _unit(signal.unit), time, values))
                )
    return _told_apart(found)


def read_parquet(file: Path, notes: list[str]) -> list[Channel]:
    from pyarrow import parquet

    stated = parquet.read_metadata(file)
    check_value_count(stated.num_rows * stated.num_columns)
    table = parquet.read_table(file)
    index = time_column(table.column_names)
    time = None if index is None else _numbers(table.column(index).to_numpy())
    if index is None or time is None:
        raise BadInputError("it has no column `time` of numbers")
    _, written, mark = split_time(table.column_names[index])
    time = in_seconds(time, written, notes)
    channels = []
    for k, about in enumerate(table.schema):
        if k != index and (values := _numbers(table.column(k).to_numpy())) is not None:
            name, unit = split_unit(about.name, mark)
            channels.append(
                Channel(
                    name,
                    unit or _unit((about.metadata or {}).get(b"unit", b"").decode()),
                    time,
                    values,
                )
            )
    return channels


def read_modelica_result(file: Path, notes: list[str]) -> list[Channel]:
    """Reads a result of Dymola or OpenModelica.

    A variable is a row of a block, and a negative row is an alias with the opposite sign.
    """
    content = load_matlab(file, chars_as_strings=False)
    if not {"Aclass", "name", "dataInfo"} <= content.keys():
        raise BadInputError(
            "it is a MATLAB file, but no result of Dymola or OpenModelica. If it is a field table, "
            "name it under `magnet` in a contactor file"
        )
    is_transposed = "binTrans" in _texts(content["Aclass"])

    def matrix(name: str) -> Any:
        return content[name].T if is_transposed else content[name]

    names = _texts(matrix("name"))
    descriptions = _texts(matrix("description")) if "description" in content else []
    times: dict[int, Numbers | None] = {}
    channels = []
    for k, (name, (block, row, *_)) in enumerate(
        zip(names, matrix("dataInfo").tolist(), strict=True)
    ):
        if block == 0 or (abs(row) == 1 and name.lower() == "time"):
            continue
        data = matrix(f"data_{block}")
        if block not in times:
            times[block] = _numbers(data[:, 0])
        time, values = times[block], _numbers(data[:, abs(row) - 1])
        if time is not None and values is not None:
            unit = _UNIT_IN_DESCRIPTION.search("".join(descriptions[k : k + 1]))
            channels.append(
                Channel(name, _unit(unit and unit[1]), time, values if row > 0 else 0.0 - values)
            )
    return channels


def _texts(characters: Any) -> list[str]:
    return ["".join(row).rstrip("\0 ") for row in characters]
