"""Builds FMUs that were not made by our exporter."""

import zipfile
from pathlib import Path

from contactor_hil.fmus import toolchain

C = Path(__file__).parent / "c"


def build_foreign_fmu(folder):
    library = toolchain.shared_library({"foreign.c": (C / "foreign.c").read_text()}, "foreign.c")
    file = folder / "foreign.fmu"
    with zipfile.ZipFile(file, "w") as archive:
        archive.write(C / "foreign.xml", "modelDescription.xml")
        # With backslashes, as some Windows tools write them.
        name = f"binaries\\{toolchain.FMI2_PLATFORM}\\foreign{library.suffix}"
        archive.writestr(name, library.read_bytes())
    return file


def repacked(source, target, change):
    """A copy of an FMU. `change` takes and edits the dictionary of its files."""
    with zipfile.ZipFile(source) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    change(files)
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return target
