"""Reads a capture from text or a workbook, by the description of its layout."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import numpy as np

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place, located, shown, unknown

from ..files.cells import is_number, number_in, with_unit
from ..files.headings import mark_of, split_time, split_unit, time_columns
from ..files.quantities import signed_seconds
from ..files.shape import time_column
from ..files.table import Table, opened_text, parsed, refuse_text_columns
from . import rearranging
from .contents import BOTH, Column, Contents, Group, Sampling
from .layouts import LAYOUTS, TABLE, Layout
from .options import ReadingKeys
from .timing import rate_in

_HEAD_LINES, _HEAD_WIDTH = 100, 2000
_SIDEWAYS = "signals in rows"
_SCALE = r"(scale ?)?factor|scale|multiplier"
_STEP, _RATE = r"dt|sampl\w+[ _]?(interval|period)", r"fs|sampl\w+[ _]?(rate|frequency)|samplerate"
# Headings that stand over every channel of a file, and so name none.
_NAMELESS = ("", "value", "volt", "logic")


def layout_names() -> list[str]:
    return [TABLE.name, _SIDEWAYS, *(layout.name for layout in LAYOUTS)]


def read_text_capture(file: Path, reading: ReadingKeys) -> tuple[Contents, ReadingKeys]:
    """Returns also the keys that are left to apply."""
    with opened_text(file, reading.sheet or None) as (stream, name):
        if reading.skip:
            stream = io.StringIO("\n" * reading.skip + "".join(islice(stream, reading.skip, None)))
        lines = list(islice((line for line in _starts_of_lines(stream) if line), _HEAD_LINES))
        stream.seek(0)
        if reading.skip and not lines:
            raise BadInputError(f"nothing is left after {reading.skip} lines", Place(name))
        chosen = _chosen(reading)
        layout = next((x for x in LAYOUTS if x.name == chosen), TABLE) if chosen else _layout(lines)
        label = layout.name
        if layout.run_mark and re.search(rf"(?im)^{layout.run_mark}", text := stream.read()):
            text = rearranging.one_run(text, layout.run_mark, reading.run or None, Place(name))
            with located(Place(name)):
                text = layout.rewrite(text) if layout.rewrite else text
            text = re.sub(rf"(?im)^{layout.run_mark}.*", "", text)
            stream, reading = io.StringIO(text), reading.without_run()
        elif layout is TABLE and chosen != TABLE.name:
            stream, name, label = _rearranged(stream, name, lines, chosen == _SIDEWAYS)
        stream.seek(0)
        hints = replace(layout.hints, single=True) if reading.rate else layout.hints
        table = parsed(stream, name, hints, has_samples=True)
    with located(table.header_place):
        return _contents(table, layout, label, reading), reading


def _starts_of_lines(stream: TextIO) -> Iterator[str]:
    for line in stream.read(1 << 22).split("\n"):
        yield (
            line.strip()
            if len(line) < _HEAD_WIDTH
            else re.sub(r"[^,;\t ]*$", "", line[:_HEAD_WIDTH])
        )


def _chosen(reading: ReadingKeys) -> str | None:
    if not reading.layout:
        return None
    by_lower_case = {name.lower(): name for name in layout_names()}
    if found := by_lower_case.get(reading.layout.value.lower()):
        return found
    raise BadInputError(
        unknown("layout", reading.layout.value, layout_names()), reading.layout.place
    )


def _layout(lines: list[str]) -> Layout:
    def joined(line: str) -> str:
        # Where semicolons or tabs part the cells, a comma is a decimal mark.
        pointed = re.sub(r"(?<=\d),(?=\d)", ".", line) if re.search("[;\t]", line[1:]) else line
        return ",".join(cell.strip(' "') for cell in re.split("[;\t,]", pointed.lower()))

    head = "\n".join(map(joined, lines))
    spaced = re.sub(" +", ",", head)
    fitting = (x for x in LAYOUTS if any(re.search(x.mark, text, re.M) for text in (head, spaced)))
    return next(fitting, TABLE)


def _rearranged(
    stream: TextIO, name: str, lines: list[str], is_sideways: bool
) -> tuple[TextIO, str, str]:
    delimiter = rearranging.sideways_delimiter(lines)
    if delimiter or is_sideways:
        delimiter = delimiter or next((d for d in ";\t," if d in lines[-1]), " ")
        text = rearranging.turned(stream.read(), delimiter)
        return io.StringIO(text), f"{name} (turned)", _SIDEWAYS
    if widths := rearranging.array_widths(lines):
        return io.StringIO(rearranging.spread_out(stream.read(), widths, name)), name, TABLE.name
    return stream, name, TABLE.name


class _Settings:
    """What the rows around a table's samples say."""

    def __init__(self, table: Table) -> None:
        shape = table.shape
        rows = [*shape.settings, *map(list, zip(shape.headings, shape.unit_row, strict=False))]
        cells = (cell for row in (*shape.settings, shape.headings) for cell in row)
        rows += (re.split("[=:]", cell, maxsplit=1) for cell in cells if re.search("=|: ", cell))
        rows += (row[2:4] for row in shape.settings if row[0].lower() == "segments")
        self._rows = [
            (row[0].lower().strip(" :#"), [c.strip() for c in row[1:]]) for row in rows if row
        ]

    def cells(self, key: str) -> list[str]:
        fitting = (cells for name, cells in self._rows if key and re.fullmatch(key, name))
        return next(filter(any, fitting), [])

    def first(self, key: str) -> str:
        return next(filter(None, self.cells(key)), "")

    def number(self, key: str) -> float:
        cells = filter(None, self.cells(key))
        texts = {repr(signed_seconds(cell)) if with_unit(cell) else cell for cell in cells}
        if not texts or not all(map(is_number, texts)):
            raise BadInputError(
                "its samples have no times, and Start or Increment is missing from its header. "
                "Give the sample rate with --rate"
            )
        if len(set(map(number_in, texts))) > 1:
            raise BadInputError(f"its channels differ in {shown(key)}. Save them with their times")
        return number_in(texts.pop())

    def of_column(self, key: str, position: int, name: str) -> str:
        """Reads `V,A`, or `CH1:V CH2:A`. A peak detector's column has the unit of its channel."""
        cells = self.cells(key)
        if pairs := re.findall(r"\b(\w+):(\S+)", " ".join(cells)):
            return str({owner.upper(): text for owner, text in pairs}.get(name.upper(), ""))
        is_peaks = name.lower().endswith("peak detect")
        return "".join(cells[position : position + 1]) or "".join(
            cells[position - 1 : position] * is_peaks
        )


def _contents(table: Table, layout: Layout, label: str, reading: ReadingKeys) -> Contents:
    shape, settings = table.shape, _Settings(table)
    columns = _columns(table, layout, settings)
    if layout is TABLE and not shape.headings and not table.clock_columns:
        label = "Rohde & Schwarz, or another without a header"
    notes = [f"The column {shown(name)} holds text, and was left out." for name in shape.texts]
    notes += _milli_in_capitals(columns, [*shape.headings, *shape.unit_row])
    named = time_columns([(column.name, column.unit) for column in columns])
    has_time = bool(named or any(column.is_time or column.is_clock for column in columns))
    sampling = _sampling_above(settings, columns, has_time) if layout is TABLE else None
    has_time |= sampling is not None
    if not (has_time or reading.time or reading.rate):
        if time_columns([split_time(heading)[:2] for heading in shape.texts]):
            refuse_text_columns(shape, table.file)
        # A label in each row shows that the first number belongs to no column of times.
        if not (shape.headings or columns[0].name) and layout.time_every and shape.used[0] == 0:
            columns[0].is_time = has_time = _could_be_time(columns[0])
            notes += [
                "The file has no header, so its first column was taken as time in seconds."
            ] * (layout is TABLE)
    if layout.numbered and not reading.rate:
        start, increment = settings.number(layout.start), settings.number(layout.increment)
        columns[0] = Column("X", "s", start + increment * columns[0].values, is_time=True)
    elif layout.increment and not (has_time or reading.rate):
        unit = settings.first(layout.time_unit)
        sampling = Sampling(
            settings.number(layout.start), settings.number(layout.increment), _of_axis(unit)
        )
    elif rate := settings.first(layout.rate):
        sampling = Sampling(0.0, 1 / rate_in(rate))
        for index in (k for k in named if not (columns[k].unit or units.is_time(columns[k].name))):
            columns[index].unit = _unit_by_step(columns[index], sampling.increment)
    for index in (k for k, column in enumerate(columns) if k in named or column.is_time):
        columns[index].unit = columns[index].unit or _of_axis(settings.first(layout.time_unit))
    stated, length = settings.first(layout.length), len(columns[0].values)
    if is_number(stated) and number_in(stated) > length:
        notes.append(f"The header promises {stated} samples, but the file has {length}.")
    notes += [f"Its clock times count from {table.clock_zero}."] * bool(table.clock_zero)
    return Contents(label, [Group("", columns, sampling)], notes, table, layout.is_even)


def _sampling_above(settings: _Settings, columns: list[Column], has_time: bool) -> Sampling | None:
    """Reads the lines over a table of no known maker. A scale in them is refused."""
    if is_number(scale := settings.first(_SCALE)) and number_in(scale) != 1:
        raise BadInputError(
            f"a line above the table gives a scale of {scale}, and not what it applies to. Pass "
            "over it with --skip, and multiply in the channel's formula"
        )
    channels = columns[has_time:]
    for column, unit in zip(channels, settings.cells("units?")[-len(channels) :], strict=False):
        column.unit = column.unit or unit * (not is_number(unit) and bool(units.spelled(unit)))
    step, rate = settings.first(_STEP), settings.first(_RATE)
    if has_time or not (step or rate)[:1].isdigit():
        return None
    increment = settings.number(_STEP) if step else 1 / rate_in(rate)
    is_first_time = not columns[0].name and np.allclose(
        np.diff(columns[0].values), increment, 0.01, 0
    )
    return None if is_first_time else Sampling(0.0, increment)


def _milli_in_capitals(columns: list[Column], header: list[str]) -> Iterator[str]:
    """A tool that prints only capitals means millivolts by `MV`: no probe takes megavolts."""
    for column in columns if "".join(header).isupper() else ():
        if (written := column.unit.strip("[]() ")) in ("MV", "MA"):
            column.unit = f"m{written[1]}"
            yield f"The header has only capitals, so {written} was read as {column.unit}."


def _unit_by_step(column: Column, increment: float) -> str:
    """Where the rate is known, the shortest step in a column of times tells their unit."""
    shortest = np.diff(column.values).min(initial=np.inf)
    fitting = (
        u
        for u in ("s", "ms", "us", "ns", "ps")
        if 0.7 < shortest * units.parse(u).factor / increment < 100
    )
    return next(fitting, "steps that do not fit its rate")


def _of_axis(text: str) -> str:
    return "" if text.lower() == "time" else text


def _could_be_time(column: Column) -> bool:
    """A time may stand for a moment, at a jump, but a channel that rests does so for longer."""
    steps = np.diff(column.values)
    return bool(np.count_nonzero(steps) >= len(steps) / 3)


def _columns(table: Table, layout: Layout, settings: _Settings) -> list[Column]:
    shape, every = table.shape, layout.time_every
    mark = mark_of(table.headings)
    # A layout with a step in its header may name every column, and then has none for times.
    named = sum(map(bool, settings.cells(layout.names)))
    is_full = bool(layout.increment and not shape.used[0] and named >= len(table.columns))
    columns: list[Column] = []
    for k, values in enumerate(table.columns):
        is_time, is_clock = (every > 0 and k % every == 0) or None, k in table.clock_columns
        # The first cell of a setting's row holds its key, and so stands over the times.
        position = k // every if every > 0 else shape.used[k] - layout.hints.beside - bool(every)
        position += (
            is_full + layout.hints.labelled_time - (not every and time_column(table.headings) == 0)
        )
        name, unit = _name_and_unit(table, k, layout, mark)
        if position >= 0 and not (is_time or is_clock):
            if name.lower() in _NAMELESS or (layout.names and units.spelled(name) == "V"):
                unit = unit or units.spelled(name) or ""
                name = settings.of_column(layout.names, position, "")
            name = f"CH{name}" if name.isdigit() else name
            unit = unit or settings.of_column(layout.units, position, name)
        if layout.numbered and unit.lower() == "sequence":
            unit = ""
        if columns and columns[-1].is_clock and name.lower() in ("ms", "msec", "millisecond"):
            columns[-1].values = columns[-1].values + (values - values[0]) / 1000
        columns.append(Column(name, "s" if is_clock else unit, values, is_time, is_clock))
    return columns


def _name_and_unit(table: Table, index: int, layout: Layout, mark: str) -> tuple[str, str]:
    heading = table.headings[index]
    for pattern, unit in layout.units_by_name:
        is_stated = (
            unit and units.without_prefix(units.spelled(split_unit(heading)[1]) or "")[0] == unit
        )
        if re.fullmatch(pattern, heading, re.IGNORECASE) and not is_stated:
            return heading, unit
    if layout.heading and (found := re.fullmatch(layout.heading, heading, re.IGNORECASE)):
        return found[1], found[2]
    name, stated = table.name_and_units(index, mark)
    unit = BOTH.join(stated)
    as_time, written, _ = split_time(heading)
    if written and time_columns([(as_time, written)], index) and not unit:
        return as_time, written
    return name, unit
