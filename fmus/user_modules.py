"""Makes a model's imports read the text that is on disk now, and tells which files it reads."""

import importlib
import linecache
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import cache_from_source
from pathlib import Path
from types import CodeType, ModuleType

# `sys.path` and `sys.modules` are shared by the threads that build models.
_IMPORTING = threading.RLock()
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_KEPT = ("contactor_hil", "__main__", "__mp_main__", "_chil_model_")
_watching = threading.local()


def _is_users(file: str) -> bool:
    is_installed = "site-packages" in file or "dist-packages" in file
    return not (is_installed or file.startswith(_STANDARD_LIBRARY))


class _SourceLoader(SourceFileLoader):
    """Ignores byte code, which is matched by size and whole seconds, and so can hide an edit."""

    def get_code(self, fullname: str) -> CodeType:
        code = self.source_to_code(self.get_data(self.path), self.path)
        # The worker of a PythonFMU imports in the usual way, and would be deceived.
        with suppress(OSError):
            Path(cache_from_source(self.path)).unlink()
        return code


class _SourceFinder:
    """Finds modules as the other finders do, and gives the user's own a `_SourceLoader`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        others = (f for f in sys.meta_path if hasattr(f, "find_spec") and type(f) is not type(self))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        is_source = spec and type(spec.loader) is SourceFileLoader and not name.startswith(_KEPT)
        if spec and is_source and spec.origin and _is_users(spec.origin):
            spec.loader = _SourceLoader(name, spec.origin)
        return spec


def _take_users_modules() -> dict[str, ModuleType]:
    """Removes whole packages, but none with a compiled part, as that cannot be loaded twice."""
    packages: dict[str, dict[str, str | None]] = {}
    for name, module in list(sys.modules.items()):
        if not name.startswith(_KEPT):
            file = getattr(module, "__dict__", {}).get("__file__")
            packages.setdefault(name.partition(".")[0], {})[name] = file
    taken = {}
    for members in packages.values():
        files = [str(file) for file in members.values() if file]
        if files and all(file.endswith(".py") and _is_users(file) for file in files):
            taken.update({name: sys.modules.pop(name) for name in members})
    return taken


@contextmanager
def fresh_imports() -> Iterator[None]:
    """Imports the user's modules anew within the block, and forgets them afterwards.

    The user's modules are all but the standard library and the installed packages.
    """
    with _IMPORTING:
        earlier, finder = _take_users_modules(), _SourceFinder()
        importlib.invalidate_caches()
        # The translator reads the functions' text through this cache.
        linecache.clearcache()
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            _take_users_modules()
            sys.modules.update(earlier)


class _Watcher:
    """Notes what each thread opens. An audit hook cannot be removed, so there is only one."""

    is_hooked = False

    @staticmethod
    def hear(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and (files := getattr(_watching, "files", None)) is not None:
            file, _, flags = arguments
            writes = isinstance(flags, int) and flags & os.O_WRONLY
            if isinstance(file, str | os.PathLike) and not writes and _is_users(str(file)):
                files.add(Path(file).absolute())


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """Collects the user's modules and data files that this thread opens within the block."""
    with _IMPORTING:
        if not _Watcher.is_hooked:
            sys.addaudithook(_Watcher.hear)
            _Watcher.is_hooked = True
    _watching.files = set()
    try:
        yield _watching.files
    finally:
        _watching.files = None
