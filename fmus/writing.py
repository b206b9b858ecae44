"""Writes files so that a reader never finds half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TextIO

from .errors import BadInputError


@contextmanager
def whole_file(file: Path) -> Iterator[TextIO]:
    """Opens a UTF-8 text stream that replaces `file` once the block has ended without an error.

    The folder must exist. An OSError is left to the caller, which knows what was being saved.
    """
    with (
        _draft_of(file) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as stream,
    ):
        yield stream


@contextmanager
def whole_binary_file(file: Path) -> Iterator[BinaryIO]:
    """Does the same for bytes. It makes the folder, and turns an OSError into BadInputError."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with _draft_of(file) as draft, draft.open("w+b") as stream:
            yield stream
    except OSError as error:
        raise BadInputError(f"cannot write {file}: {error.strerror}") from None


def write_whole(file: Path, content: bytes) -> None:
    with whole_binary_file(file) as stream:
        stream.write(content)


@contextmanager
def _draft_of(file: Path) -> Iterator[Path]:
    # Beside the file, because a rename is atomic only within one file system.
    draft = file.with_name(f".{file.name}.{os.getpid()}.partial")
    try:
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
