"""Checks that a ctypes structure mirrors a C structure, by asking the compiler."""

import ctypes

from contactor_hil.fmus import toolchain

_PROBE = """
#include <stddef.h>
#include <stdint.h>

#define KIND(x) _Generic((x), float: 'f', double: 'f', _Bool: 'b', char: 'c', \\
    signed char: 'i', short: 'i', int: 'i', long: 'i', long long: 'i', unsigned char: 'u', \\
    unsigned short: 'u', unsigned: 'u', unsigned long: 'u', unsigned long long: 'u', default: '-')
#define FIELD(T, path) offsetof(T, path), sizeof((T *)0)->path, KIND(((T *)0)->path)
"""
# By the type code of ctypes. Pointers, arrays and structures are all of the kind "-".
_KINDS = {
    **dict.fromkeys("fd", "f"),
    **dict.fromkeys("bhilq", "i"),
    **dict.fromkeys("BHILQ", "u"),
    "?": "b",
    "c": "c",
}


def assert_same_layout(ctypes_structure, c_type_name, sources_dict, header_name):
    """Compares the whole size, and each field's name, offset, size and kind of number.

    Nested structures and the elements of arrays are compared too. A field that C does not have
    is a compiler error. `sources_dict` holds the text of the header and of all that it includes.
    """
    fields = dict(_fields(ctypes_structure, "", 0))
    rows = "".join(f"    FIELD({c_type_name}, {path}),\n" for path in fields)
    probe = (
        "#define _GNU_SOURCE\n"
        '#pragma GCC diagnostic ignored "-Wunused-function"\n'
        '#pragma GCC diagnostic ignored "-Wunused-variable"\n'
        f'#include "{header_name}"\n{_PROBE}'
        '__attribute__((visibility("default")))\n'
        f"const int64_t probed_layout[] = {{\n{rows}    sizeof({c_type_name})\n}};\n"
    )
    library = toolchain.shared_library({**sources_dict, "layout_probe.c": probe}, "layout_probe.c")
    numbers = ctypes.c_int64 * (3 * len(fields) + 1)
    *found, whole = numbers.in_dll(ctypes.CDLL(str(library)), "probed_layout")
    for index, (path, in_python) in enumerate(fields.items()):
        offset, size, kind = found[3 * index : 3 * index + 3]
        in_c = (offset, size, chr(kind))
        assert in_python == in_c, (
            f"{c_type_name}.{path} has (offset, size, kind) {in_c} in C, but {in_python} in Python"
        )
    size = ctypes.sizeof(ctypes_structure)
    assert size == whole, f"{c_type_name} has {whole} bytes in C, but {size} in Python"


def _fields(kind, path, offset):
    if path:
        code = getattr(kind, "_type_", None)
        yield path.removeprefix("."), (offset, ctypes.sizeof(kind), _KINDS.get(code, "-"))
    if issubclass(kind, ctypes.Array):
        yield from _fields(kind._type_, f"{path}[0]", offset)
    for name, member in getattr(kind, "_fields_", ()):
        yield from _fields(member, f"{path}.{name}", offset + getattr(kind, name).offset)
