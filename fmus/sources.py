"""From what the user names (a built-in model, `file.fmu` or `file.py:Class`) to an FMU."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

from contactor_hil import models

from . import archive, cache, toolchain
from .errors import BadInputError, shown, unknown
from .options import BuildOptions

BACKENDS = ("native", "python")
_PLAIN = BuildOptions()


@dataclass(frozen=True)
class Source:
    text: str
    name: str
    file: Path | None = None
    backend: str = BACKENDS[0]

    def built_by(self, backend: str) -> "Source":
        if backend not in BACKENDS:
            raise BadInputError(unknown("back end", backend, BACKENDS))
        if self.is_archive:
            raise BadInputError(f"{self.text} is an FMU already")
        return replace(self, backend=backend)

    @property
    def is_archive(self) -> bool:
        return self.file is not None and self.file.suffix.lower() != ".py"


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


def model_class(source: Source) -> type[models.Model]:
    from .loading import load_class

    return load_class(source.file, source.name) if source.file else models._BUILT_IN[source.name]


def unpacked_fmu(source: Source, options: BuildOptions = _PLAIN) -> Path:
    """The FMU's folder in the cache, built if need be."""
    if source.file is not None and source.is_archive:
        return archive.unpacked(source.file)
    if source.file is None:
        # Keyed by the package's own text, so that a warm run need not translate anything.
        targets = (options.platforms or (None,)) if source.backend == "native" else ()
        compilers = map(toolchain.fingerprint, targets)
        key = cache.digest(_package_digest(), repr(source), repr(options), *compilers)
        return cache.entry("fmus", key, lambda to: cache.write_files(to, _files(source, options)))
    files = _files(source, options)
    return cache.entry(
        "fmus", cache.digest(*files, *files.values()), lambda to: cache.write_files(to, files)
    )


def _files(source: Source, options: BuildOptions) -> dict[str, bytes]:
    if source.backend == "python":
        from .python.assembly import python_files

        return python_files(model_class(source), source.name, source.file, options)
    from .native.assembly import native_files

    return native_files(model_class(source), source.name, options)


@functools.cache
def _package_digest() -> str:
    folders = (Path(models.__file__).parent, Path(__file__).parent)
    files = sorted(
        file
        for folder in folders
        for file in folder.rglob("*")
        if file.suffix in (".py", ".h", ".jinja")
    )
    return cache.digest(*(file.read_bytes() for file in files))
