"""From what the user names (a built-in model, `file.fmu` or `file.py:Class`) to an FMU."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from contactor_hil import models
from contactor_hil.models._variables import Scalar

from . import archive, cache, toolchain
from .errors import BadInputError, shown, unknown


@dataclass(frozen=True)
class Source:
    text: str
    name: str
    file: Path | None = None

    @property
    def is_archive(self) -> bool:
        return self.file is not None and self.file.suffix.lower() == ".fmu"


def find_source(text: str, folder: Path) -> Source:
    """Relative paths start from `folder`."""
    if text in models._BUILT_IN:
        return Source(text, text)
    path, _, class_name = text.rpartition(":")
    if text.lower().endswith(".fmu"):
        file = existing_file(text, folder)
        return Source(text, file.stem, file)
    if path.lower().endswith(".py"):
        return Source(text, class_name, existing_file(path, folder))
    if text.lower().endswith(".py"):
        raise BadInputError(f"name the class as well: {text}:ClassName")
    raise BadInputError(f"{unknown('model', text, models._BUILT_IN)}, FILE.fmu, FILE.py:Class")


def existing_file(text: str, folder: Path) -> Path:
    try:
        # A file written on Windows may use backslashes.
        for spelling in (text, text.replace("\\", "/")):
            file = (folder / Path(spelling).expanduser()).absolute()
            if file.is_file():
                return file
    except (OSError, ValueError, RuntimeError):
        raise BadInputError(f"{shown(text)} cannot be opened as a file") from None
    raise BadInputError(f"no such file: {shown(text)} (looked for {file})")


def unpacked_fmu(source: Source, starts: Mapping[str, Scalar] | None = None) -> Path:
    """The FMU's folder in the cache, built if need be, with these start values."""
    if source.file is not None and source.is_archive:
        return archive.unpacked(source.file)
    starts = starts or {}
    if source.file is None:
        # Keyed by the package's own text, so that a warm run need not translate anything.
        key = cache.digest(toolchain.fingerprint(), _package_digest(), source.name, repr(starts))
        return cache.entry("fmus", key, lambda folder: _write(_files(source, starts), folder))
    files = _files(source, starts)
    key = cache.digest(toolchain.fingerprint(), *files, *files.values())
    return cache.entry("fmus", key, lambda folder: _write(files, folder))


def _files(source: Source, starts: Mapping[str, Scalar]) -> dict[str, bytes]:
    from .loading import load_class
    from .native.assembly import fmu_files

    file, name = source.file, source.name
    return fmu_files(load_class(file, name) if file else models._BUILT_IN[name], name, starts)


def _write(files: Mapping[str, bytes], folder: Path) -> None:
    from .native.assembly import write_fmu

    write_fmu(files, folder)


@functools.cache
def _package_digest() -> str:
    folders = (Path(models.__file__).parent, Path(__file__).parent)
    files = sorted(
        file for folder in folders for file in folder.rglob("*") if file.suffix in (".py", ".h")
    )
    return cache.digest(*(file.read_bytes() for file in files))
