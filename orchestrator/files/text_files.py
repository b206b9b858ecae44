"""Reads text as editors and spreadsheets save it."""

import codecs
from contextlib import suppress
from pathlib import Path

from contactor_hil.fmus.errors import BadInputError, Place

TRUTH = {"true": 1.0, "on": 1.0, "yes": 1.0, "false": 0.0, "off": 0.0, "no": 0.0}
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
    text = data.decode(encoding_of(data, place), errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def encoding_of(start: bytes, place: Place) -> str:
    """Told from the start of a file, which may end in the middle of a character."""
    marked = [encoding for mark, encoding in _MARKS if start.startswith(mark)]
    wide = ["utf-16-le" if start[0] else "utf-16-be"] if b"\0" in start[:2] else []
    for encoding in marked[:1] or wide or ("utf-8-sig", "cp1252"):
        with suppress(UnicodeError):
            if "\0" not in codecs.getincrementaldecoder(encoding)().decode(start):
                return encoding
    raise BadInputError("is not a text file; save it as UTF-8", place)


def plain(text: str) -> str:
    """Without the typographic spaces and minus signs that come with pasted text."""
    return text.translate(_LOOK_ALIKES).strip()


def shown_path(file: Path) -> str:
    here = Path.cwd()
    return str(file.relative_to(here) if file.is_relative_to(here) else file)
