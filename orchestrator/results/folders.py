"""The folder of results that every command writes, and its summary.json."""

import itertools
import json
import re
from contextlib import suppress
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from contactor_hil.fmus.errors import BadInputError, Place, shown
from contactor_hil.fmus.writing import whole_file

from .summary import FORMAT

SIGNALS, SUMMARY, REPORT = "signals.csv", "summary.json", "report.html"


def refuse_other_results(folder: Path, kind: str) -> None:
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
