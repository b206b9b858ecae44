"""Finds the subpackage that drives a bench's device.

A maker's subpackage has `TITLE` and `NEEDS` in its `__init__.py`, which must be cheap to import,
`open_driver` in its `driver.py`, and `DEVICE` in its `c/device.h`.
"""

import importlib
import pkgutil
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from types import ModuleType

from .bench import Bench
from .device import Driver

_DEFAULT, _VIRTUAL = "ni", "virtual"
_FOLDER = Path(__file__).parent.parent
# Inside an exported FMU the package has another name.
_PACKAGE = __name__.rsplit(".", 2)[0]


def maker_of(bench: Bench | None) -> str:
    """The subpackage `acme` has the devices named like `acme-1`, and NI has all others."""
    if bench is None or bench.virtual:
        return _DEFAULT
    prefix, hyphen, _ = bench.device.lower().partition("-")
    packages = {found.name for found in pkgutil.iter_modules([str(_FOLDER)]) if found.ispkg}
    return prefix if hyphen and prefix in packages - {"runtime", _VIRTUAL} else _DEFAULT


def package_of(bench: Bench) -> ModuleType:
    """Imports the maker's subpackage, which loads no driver."""
    return importlib.import_module(f"{_PACKAGE}.{maker_of(bench)}")


def driver_opener(bench: Bench | None) -> Callable[[Bench | None], AbstractContextManager[Driver]]:
    """Imports the driver's module, and gives its `open_driver`."""
    name = _VIRTUAL if bench and bench.virtual else maker_of(bench)
    return importlib.import_module(f"{_PACKAGE}.{name}.driver").open_driver  # type: ignore[no-any-return]


def driver_for(bench: Bench | None) -> AbstractContextManager[Driver]:
    """Loads the bench's driver for the length of a `with` block."""
    return driver_opener(bench)(bench)
