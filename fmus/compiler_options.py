"""Finds what a compiler reads besides its sources, so that a build's key can cover it."""

import hashlib
import os
import re
import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from .errors import BadInputError

_VARIABLES = (
    *("CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"),
    *("SOURCE_DATE_EPOCH", "CCC_OVERRIDE_OPTIONS", "SDKROOT", "MACOSX_DEPLOYMENT_TARGET"),
    "ZIG_LIB_DIR",
)
_DEEPEST = 20


def expanded(options: Iterable[str], folder: Path, depth: int = 0) -> Iterator[str]:
    """Yields the options, with each `@file` replaced by those in that response file."""
    for option in options:
        if not (option.startswith("@") and os.path.isfile(folder / option[1:])):  # noqa: PTH113
            yield option
            continue
        try:
            if depth == _DEEPEST:
                raise ValueError(f"response files are nested more than {_DEEPEST} deep")
            words = shlex.split(os.fsdecode((folder / option[1:]).read_bytes()))
        except (OSError, ValueError) as error:
            raise BadInputError(f"{option} cannot be read: {error}") from None
        yield from expanded(words, folder, depth + 1)


def hidden_inputs(options: Iterable[str], folder: Path) -> list[str]:
    """Returns the variables that steer a compiler, and digests of the files that options name.

    A name may be a whole option or a part of one, as in `-specs=FILE` or `-Wl,-T,FILE`.
    """
    parts = (part for option in expanded(options, folder) for part in re.split("[=,]", option))
    names = (re.sub("^(@|-T|-include|-imacros)", "", part) for part in parts)
    files = (file_digest(folder / name) for name in names if not name.startswith("-"))
    return [*(f"{name}={os.environ.get(name)}" for name in _VARIABLES), *filter(None, files)]


def file_digest(file: Path) -> str | None:
    with suppress(OSError, ValueError):
        if file.is_file():
            with file.open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
    return None
