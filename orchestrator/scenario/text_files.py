"""Reads text as editors and spreadsheets save it."""

import codecs
from pathlib import Path

from contactor_hil.fmus.errors import BadInputError, Place

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LOOK_ALIKES = str.maketrans({"\u00a0": " ", "\u202f": " ", "\u2009": " ", "\u2212": "-"})


def read_text(file: Path, most_bytes: int) -> str:
    """The file's text, with every kind of line end as a newline."""
    place = Place(shown_path(file))
    try:
        with file.open("rb") as stream:
            data = stream.read(most_bytes + 1)
    except OSError as error:
        raise BadInputError(f"cannot be read: {error.strerror}", place) from None
    if len(data) > most_bytes:
        raise BadInputError(f"is larger than the limit, {most_bytes >> 20} MiB", place)
    try:
        text = _decoded(data)
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise BadInputError("is not a text file; save it as UTF-8", place)
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def _decoded(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    if b"\0" in data[:2]:
        return data.decode("utf-16-le" if data[0] else "utf-16-be")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252")


def plain(text: str) -> str:
    """Without the typographic spaces and minus signs that come with pasted text."""
    return text.translate(_LOOK_ALIKES).strip()


def shown_path(file: Path) -> str:
    here = Path.cwd()
    return str(file.relative_to(here) if file.is_relative_to(here) else file)
