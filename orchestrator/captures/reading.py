"""Reads a capture, whatever its kind. The content decides, not the file's name."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place, located

from ..files.table import first_bytes, is_workbook, read_table
from ..files.text_files import shown_path
from . import binary_captures
from .capture import Capture, check_rising
from .scope_tables import capture_of

# The first bytes of each binary format, with its name and its reader.
_BY_MARK = {
    b"TDSm": ("TDMS", binary_captures.read_tdms),
    b"MDF     ": ("MDF", binary_captures.read_mdf),
    b"UnFinMF ": ("MDF", binary_captures.read_mdf),
    b"PAR1": ("Parquet", binary_captures.read_parquet),
}


def is_matlab(start: bytes) -> bool:
    """Recognises a MATLAB file. Version 4 has no mark, but starts with five small numbers."""
    if start.startswith(b"MATLAB ") and b"MAT-file" in start[:30]:
        return True
    if len(start) < 22:
        return False
    kind, rows, columns, is_complex, name_length = struct.unpack("<5i", start[:20])
    return (
        0 <= kind < 53
        and rows >= 0
        and columns >= 0
        and is_complex in (0, 1)
        and 1 < name_length < 100
    )


@contextmanager
def damage_reported(file: Path, kind: str) -> Iterator[None]:
    """Turns whatever a format's library raises into a BadInputError that names the file."""
    with located(Place(shown_path(file))):
        try:
            yield
        except BadInputError:
            raise
        except MemoryError:
            raise BadInputError(
                f"cannot be read as {kind}: it is damaged, or too large for the memory"
            ) from None
        except Exception as error:  # The libraries raise many unrelated types for a damaged file.
            raise BadInputError(
                f"cannot be read as {kind}: {str(error)[:200] or type(error).__name__}"
            ) from None


def read_capture(file: Path, sheet: str | None = None) -> Capture:
    """Reads a file's channels, and corrects the spelling of their units."""
    capture = _as_written(file, sheet)
    capture.notes += filter(None, dict.fromkeys(units.doubt(c.unit) for c in capture.channels))
    capture.channels = [replace(c, unit=units.spelled(c.unit) or "") for c in capture.channels]
    return capture


# A time that overflows is refused by `check_rising`.
@np.errstate(over="ignore", invalid="ignore")
def _as_written(file: Path, sheet: str | None) -> Capture:
    name, start = shown_path(file), first_bytes(file)
    found = next((kind for mark, kind in _BY_MARK.items() if start.startswith(mark)), None)
    if is_matlab(start):
        found = ("Dymola or OpenModelica result", binary_captures.read_modelica_result)
    if found is None:
        capture = capture_of(read_table(file, sheet))
        if is_workbook(start):
            capture.layout = f"workbook, {capture.layout}"
        return capture
    layout, read = found
    notes: list[str] = []
    with damage_reported(file, layout):
        channels = read(file, notes)
    if not channels:
        raise BadInputError(
            " ".join(("it has no channel with samples over time.", *notes[:3])), Place(name)
        )
    for time in {id(channel.time): channel.time for channel in channels}.values():
        check_rising(time, lambda _: Place(name))
    return Capture(name, layout, channels, notes)
