"""Writes the files of a comparison or a fit, and never over one that it did not write."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from contactor_hil.fmus.errors import BadInputError
from contactor_hil.fmus.writing import whole_file

from ..results.folders import REPORT, SUMMARY, claimed, write_summary, writing_to

CONTACTOR = "contactor.yaml"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _own_files(folder: Path, kind: str) -> list[str]:
    """List the files that we wrote here. One whose digest has changed counts as the user's."""
    own = []
    with suppress(OSError, ValueError, KeyError, TypeError):
        summary = json.loads((folder / SUMMARY).read_bytes())
        if summary["kind"] == kind:
            own.append(SUMMARY)
            for name in (REPORT, CONTACTOR):
                with suppress(OSError, KeyError):
                    if summary["files"][name] == _digest((folder / name).read_bytes()):
                        own.append(name)
    return own


@contextmanager
def own_folder(folder: Path, kind: str) -> Iterator[None]:
    """Claim the folder, unless a file that would be replaced there is the user's."""
    with claimed(folder, kind):
        own = _own_files(folder, kind)
        for name in (*[CONTACTOR] * (kind == "fit"), SUMMARY, REPORT):
            if name not in own and (folder / name).exists():
                raise BadInputError(
                    f"{folder / name} would be overwritten, but is not as a {kind} wrote it. Move "
                    "it, or choose another --out"
                )
        yield


def write_files(folder: Path, summary: dict[str, Any], texts: Mapping[str, str]) -> None:
    summary["files"] = {n: _digest(text.encode(errors="replace")) for n, text in texts.items()}
    with writing_to(folder):
        # The new summary must not stand beside an earlier fit's files.
        for name in {REPORT, *texts}:
            (folder / name).unlink(missing_ok=True)
        write_summary(folder, summary)
        for name, text in texts.items():
            with whole_file(folder / name) as stream:
                stream.write(text)
