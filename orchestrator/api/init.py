"""Starting a project."""

import os
from pathlib import Path

from contactor_hil.fmus.errors import BadInputError

from ..files.shipped import (
    EXAMPLE_FIRMWARE,
    FOLDER,
    USUAL_BENCH,
    shipped_benches,
    shipped_contactors,
    shipped_suites,
    shipped_sweeps,
)


def init(folder: str | os.PathLike[str] = ".") -> list[Path]:
    """Write the files of a new project. Nothing is written if one of them exists."""
    from contactor_hil.adapters.firmware.project import HEADER

    templates = {
        file.name: file for file in sorted((FOLDER / "starter").iterdir()) if file.is_file()
    }
    templates.update({"firmware.c": EXAMPLE_FIRMWARE, HEADER.name: HEADER})
    templates["contactor.yaml"] = shipped_contactors()["af370"]
    templates["bench.yaml"] = shipped_benches()[USUAL_BENCH]
    for kind, files in (("suites", shipped_suites()), ("sweeps", shipped_sweeps())):
        templates.update({f"{kind}/{file.name}": file for file in files.values()})
    targets = [Path(folder, name) for name in templates]
    try:
        if taken := [str(target) for target in targets if os.path.lexists(target)]:
            raise BadInputError(f"nothing was written, because these exist: {', '.join(taken)}")
        for template, target in zip(templates.values(), targets, strict=True):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(template.read_bytes())
    except OSError as error:
        raise BadInputError(f"cannot write to {os.fspath(folder)}: {error.strerror}") from None
    return targets
