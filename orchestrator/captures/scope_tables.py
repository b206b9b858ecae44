"""Makes a capture of a table, knowing how each maker's oscilloscope lays one out."""

import math
import re

import numpy as np

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, located, shown

from ..files.cells import Numbers, is_number, number_in
from ..files.headings import split_time
from ..files.shape import time_column
from ..files.table import Table, refuse_text_columns
from .capture import Capture, Channel, check_rising, in_seconds

_PLAIN = "table"
_FIELD_TABLE = ". If this is a field table, name it under `magnet` in a contactor file"


def capture_of(table: Table) -> Capture:
    shape = table.shape
    settings = {row[0].lower().rstrip(":"): [c for c in row[1:] if c] for row in shape.settings}
    layout = _layout(table, settings)
    notes: list[str] = []
    column = time_column(table.headings) if shape.headings else 0
    if column is None and shape.unit_row and units.is_time(shape.unit_row[shape.used[0]]):
        column = 0
    if time_column(list(shape.texts)) is not None and column is None:
        refuse_text_columns(shape, table.file)
    if column is None:
        names = ", ".join(map(shown, table.headings[:20]))
        message = f"no header row names a column `time`. Its columns: {names}{_FIELD_TABLE}"
        raise BadInputError(message, table.header_place)
    table.refuse_gaps(column)
    time = _seconds(table, column, notes)
    hint = (
        ". Save one segment to a file"
        if layout == "LeCroy"
        else ""
        if shape.headings
        else _FIELD_TABLE
    )
    check_rising(time, table.place, hint)
    if layout != _PLAIN:
        time = _evened(time)
    if not shape.headings and not shape.has_settings_beside:
        notes.append("The file has no header, so its first column was taken as time in seconds.")
    others = [k for k in range(len(table.columns)) if k != column]
    mark = split_time(table.headings[column])[2]
    channels = [_channel(table, k, order, settings, time, mark) for order, k in enumerate(others)]
    notes += (f"The column {shown(name)} holds text, and was left out." for name in shape.texts)
    stated = (settings.get("record length") or settings.get("segments", [])[2:] or [""])[0]
    if is_number(stated) and number_in(stated) > len(time):
        notes.append(f"The header promises {stated} samples, but the file has {len(time)}.")
    return Capture(table.file, layout, channels, notes, table)


def _layout(table: Table, settings: dict[str, list[str]]) -> str:
    shape = table.shape
    headings = [heading.lower() for heading in shape.headings]
    first = headings[0] if headings else ""
    if "segments" in settings or any(key.startswith("lecroy") for key in settings):
        return "LeCroy"
    if shape.has_settings_beside or (first == "time" and "horizontal units" in settings):
        return "Tektronix"
    if not headings:
        return "Rohde & Schwarz, or another without a header"
    if first == "x-axis":
        return "Keysight"
    if first == "x" and shape.unit_row:
        return "Rigol"
    if first in ("source", "second") and "record length" in settings:
        return "Siglent"
    if shape.unit_row and shape.unit_row[0].startswith("(") and len(headings[1].split()) == 2:
        return "PicoScope"
    return _PLAIN


def _seconds(table: Table, column: int, notes: list[str]) -> Numbers:
    shape, values = table.shape, table.columns[column]
    under = dict(zip((heading.lower() for heading in shape.headings), shape.unit_row, strict=False))
    if shape.unit_row and shape.unit_row[0].lower() == "sequence":
        if not all(is_number(under.get(key, "")) for key in ("start", "increment")):
            raise BadInputError(
                "its samples are numbered, but Start or Increment is missing", table.header_place
            )
        increment = number_in(under["increment"])
        return _tidy(number_in(under["start"]) + values * increment, increment)
    name, inside, _ = split_time(table.headings[column])
    written = (
        inside
        or "".join(shape.unit_row[shape.used[column] :][:1])
        or (name if units.is_time(name) else "s")
    )
    with located(table.header_place):
        return in_seconds(values, written, notes)


def _tidy(time: Numbers, step: float) -> Numbers:
    """Rounds away the last digits that floating point adds to the times."""
    return np.round(time, 6 - math.floor(math.log10(step))) if 1e-100 < step < 1e6 else time


def _evened(time: Numbers) -> Numbers:
    """Restores the even steps of a scope that printed its times with too few digits."""
    if len(time) < 3 or time[-1] == time[0]:
        return time
    step = (time[-1] - time[0]) / (len(time) - 1)
    error = np.abs(time - (time[0] + step * np.arange(len(time)))).max()
    if not 1e-8 * step < error <= max(0.3 * step, 1e-5 * max(abs(time[0]), abs(time[-1]))):
        return time
    for digits in range(1, 16):
        short = float(f"{step:.{digits}g}")
        if abs(short - step) * len(time) <= 2 * error:
            break
    first = round(time[0] / short) * short
    start = first if abs(first - time[0]) <= 2 * error else time[0]
    return _tidy(start + short * np.arange(len(time)), short)


def _channel(
    table: Table, column: int, order: int, settings: dict[str, list[str]], time: Numbers, mark: str
) -> Channel:
    name, unit = table.name_and_unit(column, mark)
    if name.lower() in ("", "value", "volt"):
        unit = unit or units.spelled(name) or ""
        name = "".join(settings.get("source", [])[order : order + 1]) or str(order + 1)
    name = f"CH{name}" if name.isdigit() else name
    # Such as `V`, `V,A` or `CH1:V CH2:A`.
    stated = " ".join(settings.get("vertical units", ())).split()
    by_name = {key.upper(): text for key, text in re.findall(r"\b(\w+):(\S+)", " ".join(stated))}
    given = by_name.get(name.upper(), "") if by_name else "".join(stated[order : order + 1])
    return Channel(name, unit or given, time, table.columns[column])
