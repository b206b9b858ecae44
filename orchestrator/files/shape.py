"""Finds a table's delimiter, header and first row of numbers, from its first lines."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place

from .cells import SPACES, is_filler, is_gap, is_number, is_value, number_in, split_rows
from .headings import split_brackets, split_time, split_unit, time_columns
from .text_files import TRUTH

Row = tuple[int, list[str]]

_DELIMITERS = (";", "\t", "|", ",", SPACES)
_TAIL = 50
_FOR_PEOPLE = re.compile(r"|(comment|note|remark)s?", re.IGNORECASE)


@dataclass(frozen=True)
class Hints:
    """What a layout says about its table, which is then not guessed."""

    has_header: bool = True
    # Patterns for the first heading, and for the headings that have no samples under them.
    header: str = ""
    unused: str = ""
    # The first so many columns hold settings, and perhaps again in each block of columns.
    beside: int = 0
    block: int = 0
    # Lines that start with this hold a setting, as `key: value, value`.
    comment: str = ""
    # One column is enough, since the times are not among them.
    single: bool = False
    # A setting has a cell for the times too, after its key.
    labelled_time: bool = False


@dataclass
class Shape:
    """Where the header, the units and the columns of numbers are in a table's text."""

    delimiter: str
    first_line: int
    # The indices of the columns of numbers, and the count of all.
    used: list[int]
    width: int
    header_line: int = 1
    headings: list[str] = field(default_factory=list)
    unit_row: list[str] = field(default_factory=list)
    # The rows above the header, or beside the data.
    settings: list[list[str]] = field(default_factory=list)
    # Columns that hold no number, with their first cell.
    texts: dict[str, tuple[int, str]] = field(default_factory=dict)


def time_column(headings: list[str]) -> int | None:
    """Returns the index of the heading that stands for time, if there is one."""
    return next(iter(time_columns([split_time(heading)[:2] for heading in headings])), None)


def find_shape(lines: list[str], file: str, hints: Hints) -> Shape:
    comments = [line for line in lines if hints.comment and line.startswith(hints.comment)]
    lines = ["" if line in comments else line for line in lines]
    delimiter, rows = max(
        ((d, _rows(lines, d)) for d in _DELIMITERS), key=lambda pair: _score(pair[1])
    )
    settings = [re.split(r": |, ", line.lstrip(hints.comment + " ")) for line in comments]
    if hints.beside:
        settings, rows = _apart(rows, hints)
    if hints.single or hints.header or not hints.has_header:
        if not any(_score(rows)):
            delimiter, rows = ",", _rows(lines, ",")
        shape = _described(delimiter, rows, len(lines), hints)
    else:
        shape = _guessed(delimiter, _realigned(rows, lines, delimiter), len(lines), file, hints)
    shape.settings += settings
    return shape


def _apart(rows: list[Row], hints: Hints) -> tuple[list[list[str]], list[Row]]:
    """Takes the settings out of the columns beside the samples."""
    block = hints.block or max(len(cells) for _, cells in rows)
    settings = [[cells[0], *cells[1::block]] for _, cells in rows if cells[0]]
    blanked = (
        (line, ["" if k % block < hints.beside else cell for k, cell in enumerate(cells)])
        for line, cells in rows
    )
    return settings, [row for row in blanked if any(row[1])]


def _described(delimiter: str, rows: list[Row], line_count: int, hints: Hints) -> Shape:
    """The samples begin under the header, or at the first row that holds nothing else."""
    plain = (k for k, (_, cells) in enumerate(rows) if all(is_value(c) or is_gap(c) for c in cells))
    start = next(plain, len(rows))
    pattern = hints.header or ".*"
    named = [
        k
        for k, (_, cells) in enumerate(rows[: start or None])
        if re.fullmatch(pattern, cells[0], re.I)
    ]
    if hints.header.isidentifier():
        named = [k for k, (_, cells) in enumerate(rows) if cells[0].lower() == hints.header][:1]
    body = [cells for _, cells in rows[start:]]
    width = max(map(len, body), default=0)
    used = [k for k in range(width) if any(is_value(c) for row in body for c in row[k : k + 1])]
    first_line = rows[start][0] if body else line_count + 1
    shape = Shape(delimiter, first_line, used, width, settings=[c for _, c in rows[:start]])
    if hints.has_header and named and (start or hints.header):
        header = named[-1]
        is_under = (
            header
            and _is_unit_row(rows[header][1])
            and _length(rows[header - 1][1]) == _length(rows[header][1])
        )
        _take_header(shape, rows, header - bool(is_under), hints)
    return shape


def _realigned(rows: list[Row], lines: list[str], delimiter: str) -> list[Row]:
    """COMSOL's headings hold spaces, and are told apart only by standing over their columns."""
    header = max((k for k, (_, cells) in enumerate(rows) if cells[0].startswith("%")), default=-1)
    if delimiter != SPACES or not 0 <= header < len(rows) - 1:
        return rows
    text, below = (lines[line - 1] for line, _ in rows[header : header + 2])
    starts = [found.start() for found in re.finditer(r"\S+", below)]
    if not all(re.match(r" \S", text[start - 1 :]) for start in starts[1:]):
        return rows
    cells = [text[start:end].strip() for start, end in pairwise([0, *starts[1:], len(text)])]
    return [*rows[:header], (rows[header][0], cells), *rows[header + 1 :]]


def _guessed(delimiter: str, rows: list[Row], line_count: int, file: str, hints: Hints) -> Shape:
    if not any(_score(rows)):
        raise BadInputError(
            "no header row and no rows of numbers were found. A table needs two columns or more, "
            "separated by commas, semicolons, tabs or spaces",
            Place(file, 1),
        )
    body = [cells for _, cells in rows[-_TAIL:] if not is_filler(cells) and _is_data(cells)]
    count = max(map(_length, body), default=0)
    numeric = [
        k for k in range(count) if any(is_value(cell) for row in body for cell in row[k : k + 1])
    ]
    start = next((k for k, (_, cells) in enumerate(rows) if _is_full(cells, numeric)), len(rows))
    header = _header(rows, start, len(numeric))
    # Without a header, a first row with a bad cell must not pass for a title.
    while header is None and start and _is_damaged_data(rows[start - 1][1], count):
        start -= 1
    shape = Shape(
        delimiter, rows[start][0] if start < len(rows) else line_count + 1, numeric, count
    )
    if header is None:
        shape.settings = [cells for _, cells in rows[:start]]
    else:
        _take_header(shape, rows, header, hints)
        _take_further_units(shape, rows[max(header - 1, 0) : start], file)
    return shape


def _take_further_units(shape: Shape, rows: list[Row], file: str) -> None:
    """Units may also stand above the header, or in a comment. A unit of time gives them away."""
    axis, width = time_column(shape.headings), len(shape.headings)
    for line, cells in rows if axis is not None else ():
        bare = _uncommented(cells) or [""]
        bare = [re.sub(r"(?i)^units?\s*[:=]\s*", "", bare[0]), *bare[1:]]
        bare = re.findall(r"\[[^]]*\]", bare[0]) if bare[0].count("[") > 1 else bare
        found = [split_unit(c)[1] or c if units.spelled(c) is None else c for c in bare][:width]
        is_units = len(bare) >= width and all(units.spelled(cell) is not None for cell in found)
        if line == shape.header_line or not is_units or not units.is_time(found[axis or 0]):
            continue
        if shape.unit_row and [*map(units.spelled, found)] != [
            *map(units.spelled, shape.unit_row[:width])
        ]:
            raise BadInputError("this is a second row of units. One must go", Place(file, line))
        shape.unit_row = found


def _rows(lines: list[str], delimiter: str) -> list[Row]:
    with suppress(csv.Error):
        return [row for row in split_rows(lines, delimiter) if any(row[1])]
    return []


def _length(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _is_data(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(is_value, cells))


def _score(rows: list[Row]) -> tuple[float, bool]:
    """Rates a delimiter by the share of numbers in the last rows, then by a header with a time."""
    tail = [cells for _, cells in rows[-_TAIL:] if _is_data(cells)]
    cells = [cell for row in tail for cell in row if not is_gap(cell)]
    share = sum(map(is_value, cells)) / max(len(cells), 1) * len(tail) / _TAIL
    return share, any(_length(row) > 1 and time_column(row) is not None for _, row in rows)


def _is_full(cells: list[str], numeric: list[int]) -> bool:
    found = [cells[index] for index in numeric if index < len(cells)]
    is_complete = len(found) == len(numeric) > 0
    return is_complete and is_value(found[0]) and all(is_value(c) or is_gap(c) for c in found)


def has_breakpoints(headings: list[str]) -> bool:
    """Tells whether the headings after the first are numbers, as in a grid. One may be damaged."""
    named = [heading for heading in headings[1:] if heading]
    numbers = sum(map(is_number, named))
    return numbers >= max(len(named) - (numbers > 1), 1)


def _is_damaged_data(cells: list[str], width: int) -> bool:
    """Tells whether a row is numbers with one bad cell, and not a grid's corner and breakpoints."""
    numbers = [number_in(c) for c in cells if is_number(c) and c.lower() not in TRUTH]
    if width < 3 or len(cells) < width or _length(cells) > width or len(numbers) != width - 1:
        return False
    is_sorted = sorted(set(numbers)) in (numbers, numbers[::-1]) and len(numbers) > 2
    return is_number(cells[0]) or (is_gap(cells[0]) and not is_sorted)


def _uncommented(cells: list[str]) -> list[str]:
    """Removes the comment mark that NumPy and COMSOL put before the header."""
    first = cells[0].lstrip("#% ")
    return [first, *cells[1:]] if first or not cells[0] else cells[1:]


def _is_unit_row(cells: list[str]) -> bool:
    if any(
        units.is_time(cell) or cell.lower() == "sequence" for cell in [c for c in cells if c][:2]
    ):
        return not any(split_brackets(cell)[0].lower() in ("time", "t") for cell in cells)
    named = [cell for cell in cells if cell]
    # To Pint, `in s` is an inch times a second.
    return not any(split_time(c)[2] == "in" for c in named) and all(
        not is_number(c) and len(c) < 12 and units.spelled(c) is not None for c in named
    )


def _is_bad_first_row(rows: list[Row], index: int) -> bool:
    """Tells whether a row that looks like a grid's header is data with a bad first cell."""
    cells, above = rows[index][1], _uncommented(rows[index - 1][1]) if index else []
    width = _length(cells)
    has_names = _length(above) == width and all(c and not is_number(c) for c in above[:width])
    if has_names and cells[0]:
        return all(map(is_number, cells[1:width]))
    return (has_names or bool(cells[0])) and _is_damaged_data(cells, width)


def _header(rows: list[Row], start: int, columns: int) -> int | None:
    """Returns the index of the header row, if there is one.

    A row that names a time is preferred, so that a fault below it is reported, not passed over.
    """
    above = [(k, _uncommented(cells)) for k, (_, cells) in enumerate(rows[:start])]
    wide = [(k, cells) for k, cells in above if sum(map(bool, cells)) >= max(columns - 1, 2)]
    if not wide:
        return None
    timed = [(k, cells) for k, cells in reversed(wide) if time_column(cells) is not None]
    names = (
        k
        for k, cells in reversed(wide)
        if not is_number(cells[0]) and len(cells) >= columns and not _is_bad_first_row(rows, k)
    )
    index = timed[0][0] if timed else None
    if timed and _is_unit_row(timed[0][1]):
        alike = (k for k, c in timed if len(c) == len(timed[0][1]) and not _is_unit_row(c))
        index = next(alike, index)
    if index is None or (
        index + 2 < start
        and rows[index][1][0].lower() in ("time", "date")
        and ":" in rows[index][1][1]
    ):
        index = next(names, None)
    if index is None:
        return None
    has_names_above = index - 1 in dict(wide)
    return index - 1 if has_names_above and _is_unit_row(dict(wide)[index]) else index


def _take_header(shape: Shape, rows: list[Row], header: int, hints: Hints) -> None:
    shape.header_line, shape.headings = rows[header][0], _uncommented(rows[header][1])
    shape.settings = [cells for _, cells in rows[:header]]
    below = [row for row in rows[header + 1 :] if not is_filler(row[1])]
    shape.first_line = shape.header_line + 1
    for line, first in rows[header + 1 : header + 2]:
        bare = _uncommented(first)
        if is_filler(first) and _length(bare) == _length(shape.headings) and _is_unit_row(bare):
            below.insert(0, (line, bare))
    if below and _is_unit_row(below[0][1]):
        shape.first_line, shape.unit_row = below[0][0] + 1, below.pop(0)[1]
    shape.width, shape.used = len(shape.headings), []
    is_grid = time_column(shape.headings) is None
    for index, heading in enumerate(shape.headings):
        cells = [
            (line, row[index]) for line, row in below if index < len(row) and not is_gap(row[index])
        ]
        # A grid's corner may be empty. So may a breakpoint, which is then reported.
        is_lost = not heading and has_breakpoints(shape.headings) and len(cells) == len(below)
        if _FOR_PEOPLE.fullmatch(heading) and not (is_grid and (index == 0 or is_lost)):
            continue
        if index < hints.beside or (hints.unused and re.fullmatch(hints.unused, heading, re.I)):
            continue
        if cells and not any(is_value(cell) for _, cell in cells):
            shape.texts[heading] = cells[0]
        # A layout that has a step in its header may leave the column of times empty.
        elif cells or heading.lower() != hints.header:
            shape.used.append(index)
