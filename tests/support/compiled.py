"""Calls a model's generated C directly, with its whole state in reach."""

import ctypes
from pathlib import Path

import numpy as np

from contactor_hil.fmus import native, toolchain
from contactor_hil.fmus.interface import interface_of
from contactor_hil.fmus.native.c_model import model_code
from contactor_hil.fmus.options import BuildOptions
from contactor_hil.fmus.translator.hoisting import hoisted
from contactor_hil.fmus.translator.program import translate
from contactor_hil.models._core.inspection import variables_of

_TYPES = {float: ctypes.c_double, int: ctypes.c_int64, bool: ctypes.c_bool}
_SHIM = (Path(__file__).parent / "c" / "shim.c").read_text()


class _Table(ctypes.Structure):
    _fields_ = (("rows", ctypes.c_int64), ("columns", ctypes.c_int64), ("values", ctypes.c_void_p))


class Compiled:
    def __init__(self, model):
        program = translate(model)
        interface = interface_of("model", program, BuildOptions())
        program = hoisted(program)
        code = model_code(program, variables_of(model), interface)
        if "derivatives" in program.entries:
            code += "#define HAS_DERIVATIVES\n"
        sources = toolchain.read_sources(Path(native.__file__).parent / "c")
        library = toolchain.shared_library({**sources, "model.h": code, "shim.c": _SHIM}, "shim.c")
        self._library = ctypes.CDLL(str(library))
        self._fields = [*program.fields.values(), *program.derivatives.values()]
        layout = [
            *((name, ctypes.c_char_p) for name in ("fault", "function", "handle")),
            ("all tables", _Table * (len(program.tables) + 1)),
            *(
                (f.name, _TYPES[f.type] * f.size if f.size else _TYPES[f.type])
                for f in (*self._fields, *program.steady_fields)
            ),
        ]
        self.data = type("Model", (ctypes.Structure,), {"_fields_": layout})()
        assert self._library.size() == ctypes.sizeof(self.data)
        instance = model()
        self._tables = [np.array(getattr(instance, name), float) for name in program.tables]
        for slot, table in zip(getattr(self.data, "all tables"), self._tables, strict=False):
            slot.rows, slot.columns = len(table), table.size // len(table)
            slot.values = table.ctypes.data

    def values_of(self, instance):
        def value(name):
            owner = instance.der if name.startswith("der.") else instance
            return getattr(owner, name.removeprefix("der."))

        return {field.name: value(field.name) for field in self._fields}

    def take_state(self, instance):
        self.data.fault = None
        setattr(self.data, "steady.step", -1.0)
        for name, value in self.values_of(instance).items():
            setattr(self.data, name, tuple(value) if isinstance(value, list) else value)

    def values(self):
        found = {field.name: getattr(self.data, field.name) for field in self._fields}
        return {n: list(v) if isinstance(v, ctypes.Array) else v for n, v in found.items()}

    def call(self, entry, *arguments):
        """Gives the fault that the call ran into, if any."""
        getattr(self._library, f"call_{entry}")(
            ctypes.byref(self.data), *map(ctypes.c_double, arguments)
        )
        return self.data.fault and self.data.fault.decode()
