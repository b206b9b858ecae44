"""The folder of results that every command writes, and its summary.json."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from contactor_hil.fmus.errors import BadInputError, Place, UnfinishedError, shown
from contactor_hil.fmus.writing import whole_file

from .summary import FORMAT

SIGNALS, SUMMARY, REPORT = "signals.csv", "summary.json", "report.html"
FIRMWARE_LOG, NVM = "firmware.log", "nvm.bin"
_LOCK = ".lock"


@contextmanager
def claimed(folder: Path, kind: str) -> Iterator[None]:
    """Create the folder, and keep every other command from writing to it during the block.

    A folder that was created here and has stayed empty is removed again.
    """
    from filelock import FileLock, Timeout

    # In the folder itself, since two commands may have no other place in common.
    file = folder.absolute() / _LOCK
    with ExitStack() as stack:
        try:
            if not folder.exists():
                folder.mkdir(parents=True, exist_ok=True)
                stack.callback(_remove_if_empty, file.parent)
            stack.enter_context(FileLock(file, timeout=0, thread_local=False))
        except Timeout:
            raise BadInputError(
                f"another command is writing to {folder}; wait for it, or choose another --out"
            ) from None
        except OSError as error:
            raise BadInputError(f"cannot write to {folder}: {error.strerror}") from None
        stack.callback(_remove_lock, file)
        _refuse_other_results(folder, kind)
        yield


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove_lock(file: Path) -> None:
    # Windows refuses while the lock is held, and there the library removes the file.
    with suppress(OSError):
        file.unlink()


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failure to write, once the work has begun, into the error that says so."""
    try:
        yield
    except OSError as error:
        raise UnfinishedError(f"cannot write to {folder}: {error.strerror}") from None


def _refuse_other_results(folder: Path, kind: str) -> None:
    """Refuse a folder with another command's results, which would be left half overwritten."""
    with suppress(OSError, ValueError, RecursionError, KeyError, TypeError, AttributeError):
        summary = json.loads((folder / SUMMARY).read_bytes())
        if (
            summary["format"]
            and summary["verdict"]
            and (found := summary.get("kind", "run")) != kind
        ):
            raise BadInputError(
                f"{folder} holds the results of a {found}, which would be overwritten; "
                "choose another --out"
            )


def write_summary(folder: Path, summary: dict[str, Any]) -> None:
    with whole_file(folder / SUMMARY) as stream:
        stream.write(json.dumps(summary, indent=2, allow_nan=False) + "\n")


def new_folder(parent: Path, name: str) -> Path:
    """Create a folder that no other run has, even one that starts in the same second."""
    stem = f"{re.sub(r'[^0-9A-Za-z_.-]+', '_', name)[:100]}-{datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        folder = parent / (stem if number == 1 else f"{stem}-{number}")
        try:
            parent.mkdir(parents=True, exist_ok=True)
            if not folder.exists():
                folder.mkdir()
                return folder
        except OSError as error:
            if not folder.exists():
                raise BadInputError(
                    f"cannot create {folder}: {error.strerror}; use --out"
                ) from None
    raise AssertionError


def read_summary(folder: str | PathLike[str], kind: str, needed: set[str]) -> dict[str, Any]:
    path = Path(folder).absolute()
    place = Place(str(Path(folder, SUMMARY)))
    try:
        summary = json.loads((path / SUMMARY).read_bytes())
    except OSError as error:
        raise BadInputError(f"cannot be read: {error.strerror}", place) from None
    except (ValueError, RecursionError) as error:
        raise BadInputError(f"is not valid JSON: {error}", place) from None
    version = summary.get("format") if isinstance(summary, dict) else None
    if version != FORMAT:
        raise BadInputError(
            f"format {shown(version)} is unknown; this version of chil reads format {FORMAT}", place
        )
    if (found := summary.get("kind", "run")) != kind:
        raise BadInputError(f"holds the results of a {found}, not of a {kind}", place)
    if missing := needed - summary.keys():
        raise BadInputError(f"is incomplete: it lacks {', '.join(sorted(missing))}", place)
    return dict(summary)
