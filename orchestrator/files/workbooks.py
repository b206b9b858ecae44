"""Turns a workbook's sheet into text."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import IO, Any
from xml.etree import ElementTree

from contactor_hil.fmus.archive import DAMAGE, MOST_UNPACKED_BYTES
from contactor_hil.fmus.errors import BadInputError, Place, shown, unknown

from .text_files import shown_path

MOST_BYTES = 256 << 20
MOST_CELLS = 50_000_000
# A cell that only has a style has no content, and takes no room.
_FILLED_CELL = re.compile(
    rb"""[<:]c\s[^<>]{0,200}?\br=["']([A-Za-z]{1,9})(\d{1,19})["'][^<>/]*+>\s*+<[^/]"""
)


def sheet_names(file: Path) -> list[str]:
    return list(_workbook(file).sheet_names)


def _workbook(file: Path) -> Any:
    from python_calamine import CalamineError, CalamineWorkbook

    place = Place(shown_path(file))
    if file.stat().st_size > MOST_BYTES:
        raise BadInputError(f"is larger than the limit, {MOST_BYTES >> 20} MiB", place)
    with suppress(*DAMAGE, OSError), zipfile.ZipFile(file) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED_BYTES:
            limit = MOST_UNPACKED_BYTES >> 30
            raise BadInputError(f"unpacks to more than the limit, {limit} GiB", place)
    try:
        with file.open("rb") as stream:
            return CalamineWorkbook.from_filelike(stream)
    except (CalamineError, OSError) as error:
        raise BadInputError(f"is no workbook that can be read: {error}", place) from None


def sheet_as_text(file: Path, wanted: str | None) -> tuple[str, str]:
    """Returns a sheet's title and text. The default is the first with two rows of numbers."""
    workbook, place = _workbook(file), Place(shown_path(file))
    titles = [
        title for title in workbook.sheet_names if wanted is None or title.lower() == wanted.lower()
    ]
    if wanted is not None and not titles:
        raise BadInputError(unknown("sheet", wanted, workbook.sheet_names), place)
    for title in titles:
        _refuse_wide_span(file, title, place)
        try:
            rows = workbook.get_sheet_by_name(title).to_python(skip_empty_area=False)
        except Exception as error:  # The reader passes on its format's own errors.
            raise BadInputError(
                f"its sheet {shown(title)} cannot be read: {error}", place
            ) from None
        if (
            wanted
            or len(titles) == 1
            or sum(sum(type(c) is float for c in row) > 1 for row in rows) > 1
        ):
            lines = (
                "\t".join(" ".join(str(cell).replace('"', "").split()) for cell in row)
                for row in rows
            )
            return title, "\n".join(lines)
    raise BadInputError("has no sheet with rows of numbers", place)


def _refuse_wide_span(file: Path, title: str, place: Place) -> None:
    """Refuses a sheet whose cells span too large a rectangle.

    The reader fills that rectangle from A1, and aborts the process if memory runs out.
    Other formats than XLSX, and damage, are left to the reader.
    """
    with suppress(*DAMAGE, OSError, LookupError, ElementTree.ParseError):
        with zipfile.ZipFile(file) as archive, archive.open(_part_of(archive, title)) as sheet:
            rows, columns = _span(sheet)
        if rows * columns > MOST_CELLS:
            raise BadInputError(
                f"its sheet {shown(title)} spans {rows:,} rows and {columns:,} columns, more than "
                f"the limit of {MOST_CELLS:,} cells. Delete any stray cell far from the table",
                place,
            )


def _part_of(archive: zipfile.ZipFile, title: str) -> str:
    book, links = (
        ElementTree.fromstring(archive.read(name))
        for name in ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
    )
    sheet = {node.get("name"): node for node in book.iterfind(".//{*}sheet")}[title]
    link = {key.rpartition("}")[2]: value for key, value in sheet.items()}["id"]
    target = {node.get("Id"): node.get("Target", "") for node in links}[link]
    return str(PurePosixPath("/xl", target)).lstrip("/")


def _span(sheet: IO[bytes]) -> tuple[int, int]:
    rows, columns, overlap = 0, 0, b""
    while chunk := sheet.read(1 << 20):
        cells = _FILLED_CELL.findall(overlap + chunk)
        rows = max([rows, *(int(row) for _, row in cells)])
        for letters in {letters.upper() for letters, _ in cells}:
            places = enumerate(reversed(letters))
            columns = max(columns, sum((code - ord("@")) * 26**k for k, code in places))
        overlap = chunk[-1000:]
    return rows, columns
