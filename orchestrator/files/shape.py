"""Finds a table's delimiter, header and first row of numbers, from its first lines."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, field

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place

from .cells import SPACES, is_filler, is_gap, is_number, number_in, split_rows
from .headings import split_brackets, split_time
from .text_files import TRUTH

Row = tuple[int, list[str]]

_DELIMITERS = (";", "\t", "|", ",", SPACES)
_TAIL = 50
_TIME_NAMES = ("time", "zeit", "temps", "timestamp", "timestamps", "x-axis", "second", "seconds")
# These mean time only where nothing else does.
_SHORT_TIME_NAMES = ("t", "x")
_FOR_PEOPLE = re.compile(r"|(comment|note|remark)s?", re.IGNORECASE)
# A Rigol scope has settings here, and no column under them.
_SETTINGS = ("start", "increment")
_TEKTRONIX_BLOCK, _TEKTRONIX_TIME = 6, 3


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
    has_settings_beside: bool = False


def time_column(headings: list[str]) -> int | None:
    """Returns the index of the heading that stands for time, if there is one."""
    split = [split_brackets(heading) for heading in headings]
    for index, (name, _) in enumerate(split):
        if name.lower() in _TIME_NAMES:
            return index
    for index, (name, _, mark) in enumerate(map(split_time, headings)):
        if mark and (name.lower() in _TIME_NAMES or (name.lower() == "t" and not index)):
            return index
    name, unit = split[0] if split else ("", "")
    if name.lower() in _SHORT_TIME_NAMES:
        return 0 if not unit or units.is_time(unit) else None
    # Without a name that says time, a capital H is the henry and not the hour.
    return 0 if units.is_time(unit or name) and (unit or name) != "H" else None


def find_shape(lines: list[str], file: str) -> Shape:
    delimiter, rows = max(
        ((d, _rows(lines, d)) for d in _DELIMITERS), key=lambda pair: _score(pair[1])
    )
    if not any(_score(rows)):
        raise BadInputError(
            "no header row and no rows of numbers were found. A table needs two columns or more, "
            "separated by commas, semicolons, tabs or spaces",
            Place(file, 1),
        )
    if beside := _settings_beside(delimiter, rows):
        return beside
    body = [cells for _, cells in rows[-_TAIL:] if not is_filler(cells) and _is_data(cells)]
    count = max(map(_length, body), default=0)
    numeric = [
        k for k in range(count) if any(is_number(cell) for row in body for cell in row[k : k + 1])
    ]
    start = next((k for k, (_, cells) in enumerate(rows) if _is_full(cells, numeric)), len(rows))
    header = _header(rows, start, len(numeric))
    # Without a header, a first row with a bad cell must not pass for a title.
    while header is None and start and _is_damaged_data(rows[start - 1][1], count):
        start -= 1
    shape = Shape(
        delimiter, rows[start][0] if start < len(rows) else len(lines) + 1, numeric, count
    )
    if header is not None:
        _take_header(shape, rows, header)
    return shape


def _rows(lines: list[str], delimiter: str) -> list[Row]:
    with suppress(csv.Error):
        return [row for row in split_rows(lines, delimiter) if any(row[1])]
    return []


def _length(cells: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(cells) if cell), default=0)


def _is_data(cells: list[str]) -> bool:
    return len(cells) > 1 and any(map(is_number, cells))


def _score(rows: list[Row]) -> tuple[float, bool]:
    """Rates a delimiter by the share of numbers in the last rows, then by a header with a time."""
    tail = [cells for _, cells in rows[-_TAIL:] if _is_data(cells)]
    cells = [cell for row in tail for cell in row if not is_gap(cell)]
    share = sum(map(is_number, cells)) / max(len(cells), 1) * len(tail) / _TAIL
    return share, any(_length(row) > 1 and time_column(row) is not None for _, row in rows)


def _is_full(cells: list[str], numeric: list[int]) -> bool:
    found = [cells[index] for index in numeric if index < len(cells)]
    is_complete = len(found) == len(numeric) > 0
    return is_complete and is_number(found[0]) and all(is_number(c) or is_gap(c) for c in found)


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
    if any(units.is_time(cell) or cell.lower() == "sequence" for cell in cells[:2] if cell):
        return not any(split_brackets(cell)[0].lower() in ("time", "t") for cell in cells)
    named = [cell for cell in cells if cell]
    return all(not is_number(c) and len(c) < 12 and units.spelled(c) is not None for c in named)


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
    timed = (k for k, cells in reversed(wide) if time_column(cells) is not None)
    names = (
        k
        for k, cells in reversed(wide)
        if not is_number(cells[0]) and len(cells) >= columns and not _is_bad_first_row(rows, k)
    )
    index = next(timed, None)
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


def _take_header(shape: Shape, rows: list[Row], header: int) -> None:
    shape.header_line, shape.headings = rows[header][0], _uncommented(rows[header][1])
    shape.settings = [cells for _, cells in rows[:header]]
    below = [row for row in rows[header + 1 :] if not is_filler(row[1])]
    shape.first_line = shape.header_line + 1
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
        if cells and not any(is_number(cell) for _, cell in cells):
            shape.texts[heading] = cells[0]
        elif cells or heading.lower() not in _SETTINGS:
            shape.used.append(index)


def _settings_beside(delimiter: str, rows: list[Row]) -> Shape | None:
    """Recognises older Tektronix files, which have settings to the left of the samples."""
    for index, (line, cells) in enumerate(rows):
        if cells[0].lower() == "record length" and _is_full(
            cells, [_TEKTRONIX_TIME, _TEKTRONIX_TIME + 1]
        ):
            values = range(_TEKTRONIX_TIME + 1, _length(cells), _TEKTRONIX_BLOCK)
            beside = [[row[0], *row[1::_TEKTRONIX_BLOCK]] for _, row in rows[index:] if row[0]]
            used = [_TEKTRONIX_TIME, *values]
            return Shape(
                delimiter, line, used, len(cells), line, settings=beside, has_settings_beside=True
            )
    return None
