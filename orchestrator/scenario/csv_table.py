"""Reads a CSV table of numbers over time, as people and spreadsheets save one."""

import csv
import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from contactor_hil.fmus.errors import BadInputError, Place, shown

from .quantities import TRUTH
from .text_files import plain, read_text, shown_path

MOST_BYTES = 128 << 20
_DELIMITERS = (",", ";", "\t", "|")
_MOST_TITLE_ROWS = 100
_HEADING = re.compile(r"(.*?)\s*(?:\[\s*([^\[\]]*?)\s*\]|\(\s*([^()]*?)\s*\))")
_FOR_PEOPLE = re.compile(r"|(comment|note|remark)s?", re.IGNORECASE)
_TIME_UNIT = re.compile(r"[\[(]?(?:[muµμn]?s|sec|min|h)[\])]?")
# Not a spreadsheet's error, such as #N/A or #DIV/0!
_COMMENT = re.compile(r"#(?![A-Z][A-Z/0]*[!?]?$)")
_NUMBER = re.compile(r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
# 1,500 may be one and a half, or fifteen hundred.
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")


@dataclass(frozen=True)
class CsvTable:
    file: str
    header_line: int
    headings: list[str]
    time_column: int
    lines: "array[int]"
    columns: list["array[float]"]

    def place(self, row: int) -> Place:
        return Place(self.file, self.lines[row])


def split_unit(heading: str) -> tuple[str, str]:
    """`force [kN]` and `force (kN)` both give a name and a unit."""
    found = _HEADING.fullmatch(heading)
    return (found[1], found[2] or found[3] or "") if found else (heading, "")


def read_csv(file: Path) -> CsvTable:
    name = shown_path(file)
    lines = read_text(file, MOST_BYTES).split("\n")
    start, delimiter, headings = _find_header(lines, name)
    used = [index for index, heading in enumerate(headings) if not _FOR_PEOPLE.fullmatch(heading)]
    times = [k for k, index in enumerate(used) if _is_time(headings[index])]
    table = CsvTable(
        name,
        start + 1,
        [headings[k] for k in used],
        times[0],
        array("q"),
        [array("d") for _ in used],
    )
    numbers = _Numbers(delimiter)
    for line, cells in _rows(lines, start + 1, delimiter, name):
        place = Place(name, line)
        if len(cells) <= used[-1] or any(cell.strip() for cell in cells[len(headings) :]):
            raise BadInputError(
                f"{len(cells)} values, but the header has {len(used)} columns", place
            )
        if not table.lines and _TIME_UNIT.fullmatch(plain(cells[used[times[0]]])):
            units = (plain(cells[index]).strip("[]()") for index in used)
            pairs = zip(table.headings, units, strict=True)
            table.headings[:] = [f"{name} [{unit}]" if unit else name for name, unit in pairs]
            continue
        for column, index in zip(table.columns, used, strict=True):
            column.append(numbers.read(cells[index], headings[index], place))
        table.lines.append(line)
    numbers.check_unambiguous()
    if not table.lines:
        raise BadInputError("the table has no rows", Place(name, start + 1))
    return table


def _is_time(heading: str) -> bool:
    return split_unit(heading)[0].lower() == "time"


def _find_header(lines: list[str], name: str) -> tuple[int, str, list[str]]:
    """The header is the first row with a `time` column and another. Titles may come before it."""
    for index, line in enumerate(lines[:_MOST_TITLE_ROWS]):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True))
            headings = [plain(cell) for cell in cells]
            if sum(map(bool, headings)) > 1 and any(map(_is_time, headings)):
                return index, delimiter, headings
    raise BadInputError(
        "no header row was found. It needs `time` and a column for each component.variable, "
        "separated by commas, semicolons or tabs",
        Place(name, 1),
    )


def _rows(
    lines: list[str], start: int, delimiter: str, name: str
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells) and not _COMMENT.match(cells[0]):
                yield start + reader.line_num, cells
    except csv.Error as error:
        raise BadInputError(str(error), Place(name, start + reader.line_num)) from None


class _Numbers:
    """Reads cells with a decimal point or a decimal comma, but never guesses between them."""

    def __init__(self, delimiter: str) -> None:
        # The mark that goes with this delimiter needs no further evidence.
        self._usual = "," if delimiter == ";" else "."
        self._certain: dict[str, tuple[str, Place]] = {}
        self._doubtful: dict[str, tuple[str, Place]] = {}

    def read(self, cell: str, heading: str, place: Place) -> float:
        text = plain(cell)
        spelled = text.replace(",", ".")
        if not _NUMBER.fullmatch(spelled) or not math.isfinite(value := float(spelled)):
            if text.lower() in TRUTH:
                return TRUTH[text.lower()]
            found = shown(text) if text else "an empty cell"
            raise BadInputError(f"{heading}: {found} is not a number", place)
        mark = "," if "," in text else "." if "." in text else None
        if mark and mark not in self._certain:
            seen = self._doubtful if _GROUPED.fullmatch(text) else self._certain
            seen.setdefault(mark, (text, place))
        return value

    def check_unambiguous(self) -> None:
        marks = {**self._doubtful, **self._certain}
        for mark, (text, place) in sorted(marks.items(), key=lambda m: m[0] in self._certain):
            if len(marks) > 1 or (mark != self._usual and mark not in self._certain):
                raise BadInputError(
                    f"{shown(text)} is ambiguous: write all numbers with one kind of decimal "
                    "mark, and without thousands separators",
                    place,
                )
