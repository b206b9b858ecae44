"""Finds a model class, built in or in the user's file, and runs its plain-Python parts."""

import importlib.machinery
import linecache
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from contactor_hil.models import Model

from .cache import digest
from .errors import BadInputError, Place, unknown

# `sys.path` and `sys.modules` are shared by the threads that build models.
_IMPORTING = threading.Lock()


def load_class(file: Path, name: str) -> type[Model]:
    """Runs the file afresh, so that a long-lived process sees edits to it."""
    module = ModuleType(f"_chil_model_{digest(str(file))[:12]}")
    module.__file__ = str(file)
    with _IMPORTING, user_code(file), _importing_beside(file):
        linecache.checkcache()
        sys.modules[module.__name__] = module
        exec(compile(file.read_bytes(), str(file), "exec", dont_inherit=True), vars(module))
    models = {
        known: value
        for known, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Model)
    }
    if name in models:
        return models[name]
    if name in vars(module):
        raise BadInputError(
            f"{name} in {file.name} is not a subclass of contactor_hil.models.Model"
        )
    own = [known for known, model in models.items() if model.__module__ == module.__name__]
    raise BadInputError(f"{file.name}: {unknown('model class', name, own)}")


@contextmanager
def _importing_beside(file: Path) -> Iterator[None]:
    """Lets the file import its neighbours, without leaving them to shadow another file's."""
    before = set(sys.modules)
    sys.path.insert(0, str(file.parent))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(file.parent))
        for name in set(sys.modules) - before:
            top = file.parent / name.partition(".")[0]
            origin = Path(getattr(sys.modules[name], "__file__", None) or "")
            if origin == top.with_suffix(".py") or origin.is_relative_to(top):
                del sys.modules[name]


@contextmanager
def user_code(file: Path) -> Iterator[None]:
    """Reports an exception as bad input, at the deepest line of the user's own code."""
    try:
        yield
    except SyntaxError as error:
        raise BadInputError(error.msg, Place(error.filename or str(file), error.lineno)) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).parent == file.parent]
        place = Place(own[-1].filename, own[-1].lineno) if own else Place(str(file))
        raise BadInputError(f"{type(error).__name__}: {error}", place) from None
