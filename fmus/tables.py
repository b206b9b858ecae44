"""A model's tables, in the layout that `chil_resources.h` reads."""

import struct
from collections.abc import Iterator
from typing import TYPE_CHECKING

from contactor_hil.models import Model
from contactor_hil.models._core.inspection import tables_of, variables_of

from .errors import BadInputError
from .loading import running

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


def table_values(instance: Model) -> Iterator[tuple[str, "NDArray[np.float64]"]]:
    if not tables_of(type(instance)):
        return
    import numpy as np

    for name, table in tables_of(type(instance)).items():
        if name not in vars(instance):
            raise BadInputError(f"load_tables() must assign self.{name}")
        try:
            values = np.asarray(getattr(instance, name), dtype="<f8")
        except (TypeError, ValueError):
            values = np.empty(0)
        if values.ndim != table.dimensions or not values.size or not np.isfinite(values).all():
            shape = "a list" if table.dimensions == 1 else "rows of equal length"
            raise BadInputError(f"the table {name!r} must be {shape} of finite numbers")
        yield name, values


def instance_of(model: type[Model]) -> Model:
    """Returns an instance of the model. Creating one loads its tables, which may be slow."""
    with running(model):
        return model()


def plain_instance_of(model: type[Model]) -> Model:
    """Returns an instance, and refuses a model that gives it more than its declarations do.

    The C starts from the declarations, so it would miss anything else.
    """
    instance = instance_of(model)
    for name, value in vars(instance).items():
        declared = variables_of(model).get(name)
        if declared is None:
            differs = hasattr(model, name) and name not in tables_of(model)
        else:
            differs = declared.start != (tuple(value) if isinstance(value, list) else value)
        if differs:
            raise BadInputError(
                f"__init__() or load_tables() assigns self.{name}, which the FMU would not see. "
                "Give it its value in the class, or work it out in prepare()"
            )
    return instance


def table_data(instance: Model) -> bytes:
    parts = [
        struct.pack("<qq", len(values), values.size // len(values)) + values.tobytes()
        for _, values in table_values(instance)
    ]
    return b"CHILTAB1" + b"".join(parts) if parts else b""
