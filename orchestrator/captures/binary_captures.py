"""Reads TDMS, MDF and Parquet files."""

import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any

import numpy as np

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError

from ..files.headings import split_time, split_unit, time_columns
from ..files.table import check_value_count
from .recording import Column, Group, Sampling, columns_of, optional_module

_MDF_TIME = 1


def read_tdms(file: Path, notes: list[str]) -> list[Group]:
    from nptdms import TdmsFile

    with _tdms_warnings() as warnings:
        stated = TdmsFile.read_metadata(file)
        count = sum(len(channel) for group in stated.groups() for channel in group.channels())
        # The format has no compression, and a sample takes a bit at least.
        if count > 8 * file.stat().st_size:
            raise ValueError("it promises more samples than it can hold")
        check_value_count(count)
        content = TdmsFile.read(file)
        if content.file_status.incomplete_final_segment:
            notes.append("The file ends in the middle of its data, so its last samples are lost.")
        groups = [group.channels() for group in content.groups()]
        stamps = (c.properties.get("wf_start_time") for channels in groups for c in channels)
        earliest = min((s for s in stamps if isinstance(s, np.datetime64)), default=None)
        found = [part for channels in groups for part in _tdms_groups(channels, earliest, notes)]
        for message in (record.getMessage() for record in warnings):
            if "scal" in message.lower():
                raise BadInputError(f"its values cannot be scaled. {message}")
    return found


@contextmanager
def _tdms_warnings() -> Iterator[list[logging.LogRecord]]:
    """The library only warns of a scale that it lacks, and then gives the raw numbers."""
    from nptdms.log import log_manager

    kept, logger = BufferingHandler(1 << 30), logging.getLogger("nptdms")
    log_manager.console_handler.setLevel(logging.CRITICAL)
    logger.addHandler(kept)
    try:
        yield kept.buffer
    finally:
        logger.removeHandler(kept)


def _tdms_groups(channels: list[Any], earliest: Any, notes: list[str]) -> Iterator[Group]:
    """Channels of one length share a column of times. Without one, each has its own sampling."""
    by_length: dict[int, list[tuple[Column, Any]]] = {}
    for channel in channels:
        about, (name, unit) = channel.properties, _split(channel.name, "")
        stated = about.get("unit_string") or about.get("NI_UnitDescription")
        for column in columns_of(
            channel.name if stated else name, stated or unit, channel[:], notes
        ):
            by_length.setdefault(len(column.values), []).append((column, about))
    for members in by_length.values():
        columns, title = [column for column, _ in members], channels[0].group_name
        has_time = time_columns([(c.name, c.unit) for c in columns]) or any(
            c.is_time for c in columns
        )
        if has_time or not any(about.get("wf_increment") for _, about in members):
            yield Group(title, columns)
        else:
            yield from (Group(title, [c], _tdms_sampling(about, earliest)) for c, about in members)


def _tdms_sampling(about: dict[str, Any], earliest: Any) -> Sampling | None:
    if not about.get("wf_increment"):
        return None
    axis, start = str(about.get("wf_xname") or "Time"), float(about.get("wf_start_offset", 0.0))
    unit = str(about.get("wf_xunit_string") or ("s" if time_columns([(axis, "")]) else axis))
    if isinstance(stamp := about.get("wf_start_time"), np.datetime64) and units.is_time(unit):
        second = units.meant(unit, units.parse("s")).factor
        start += float((stamp - earliest) / np.timedelta64(1, "s")) / second
    return Sampling(start, float(about["wf_increment"]), unit)


def read_mdf(file: Path, notes: list[str]) -> list[Group]:
    asammdf = optional_module("asammdf", "MDF")
    logging.getLogger("asammdf").disabled = True
    with _mdf_source(file) as source, asammdf.MDF(source) as content:
        about = [(group.channel_group, len(group.channels)) for group in content.groups]
        check_value_count(sum(group.cycles_nr * width for group, width in about))
        for group in (group for group in content.groups if group.channels):
            stored = sum(block.original_size or 0 for block in group.get_data_blocks())
            if group.channel_group.cycles_nr * group.channel_group.samples_byte_nr > stored:
                raise ValueError("it promises more samples than it holds")
        filled = (k for k, (group, _) in enumerate(about) if group.cycles_nr)
        return [_mdf_group(content, number, notes) for number in filled]


@contextmanager
def _mdf_source(file: Path) -> Iterator[Any]:
    """The library completes a logger's unfinished file by writing into it, so it gets a copy."""
    with file.open("rb") as stream, tempfile.TemporaryFile() as copy:
        is_finished = stream.read(3) == b"MDF"
        stream.seek(0)
        if not is_finished:
            shutil.copyfileobj(stream, copy)
            copy.seek(0)
        yield stream if is_finished else copy


def _mdf_group(content: Any, number: int, notes: list[str]) -> Group:
    channels, master = content.groups[number].channels, content.masters_db.get(number)
    columns = []
    if master is not None:
        axis = channels[master]
        unit = axis.unit or (axis.conversion and axis.conversion.unit)
        columns = columns_of(axis.name, unit, content.get_master(number), notes)
        for column in columns:
            column.is_time = getattr(axis, "sync_type", _MDF_TIME) == _MDF_TIME
    wanted = [(None, number, k) for k in range(len(channels)) if k != master]
    for signal in content.select(wanted, raw=True, copy_master=False):
        unit = signal.unit or (signal.conversion and signal.conversion.unit)
        for column in columns_of(signal.name, unit, _physical(signal), notes):
            if signal.invalidation_bits is not None:
                column.values[np.asarray(signal.invalidation_bits, bool)] = np.nan
            column.is_time = False if master is not None else None
            columns.append(column)
    return Group(f"group{number + 1}", columns)


def _physical(signal: Any) -> Any:
    """A code that stands for a text is a gap among scaled values, and else a number."""
    raw, conversion = np.asarray(signal.samples), signal.conversion
    if raw.dtype.names:
        return raw[signal.name] if raw.dtype.names == (signal.name,) else raw
    if conversion is None or raw.dtype.kind not in "fiub":
        return raw
    if (converted := np.asarray(conversion.convert(raw))).dtype.kind in "fiu":
        return converted
    parts = getattr(conversion, "referenced_blocks", {}).values()
    if not any(hasattr(part, "convert") for part in parts):
        return raw
    codes, places = np.unique(raw, return_inverse=True)
    alone = (np.asarray(conversion.convert(codes[k : k + 1])) for k in range(len(codes)))
    return np.array([one[0] if one.dtype.kind in "fiu" else np.nan for one in alone], float)[places]


def _split(heading: str, mark: str) -> tuple[str, str]:
    name, unit, _ = split_time(heading)
    return (name, unit) if unit and time_columns([(name, unit)]) else split_unit(heading, mark)


def read_parquet(file: Path, notes: list[str]) -> list[Group]:
    import pyarrow
    from pyarrow import parquet

    stated = parquet.read_metadata(file)
    check_value_count(stated.num_rows * stated.num_columns)
    table, columns = parquet.read_table(file), []
    marks = map(split_time, table.column_names)
    mark = next((m for name, unit, m in marks if m and time_columns([(name, unit)])), "")
    for about, column in zip(table.schema, table.columns, strict=True):
        name, unit = _split(about.name, mark)
        said = {key.lower(): value.decode() for key, value in (about.metadata or {}).items()}
        own = said.get(b"unit") or said.get(b"units") or ""
        if unit and own and unit != own:
            raise BadInputError(f"{about.name} has the unit {own} too. One of them must go")
        for key in {b"scale", b"scale_factor", b"gain", b"offset", b"add_offset"} & said.keys():
            raise BadInputError(
                f"{name} has a {key.decode()}, whose meaning Parquet does not define"
            )
        if pyarrow.types.is_decimal(about.type) or pyarrow.types.is_boolean(about.type):
            column = column.cast(pyarrow.float64())
        samples = column.to_numpy()
        if pyarrow.types.is_time(about.type):
            samples = (
                column.cast(pyarrow.time64("ns")).cast(pyarrow.int64()).to_numpy().astype("m8[ns]")
            )
        elif pyarrow.types.is_nested(about.type) and len({np.shape(cell) for cell in samples}) == 1:
            samples = np.stack(samples)
        columns += columns_of(name, unit or own, samples, notes)
    return [Group("", columns)]
