"""Puts an FMU together whose variables a class declares, and whose behaviour is written in C."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from contactor_hil.models import Model

from .. import toolchain
from ..interface import (
    Element,
    Interface,
    declarations,
    details_of,
    opaque_interface,
    scalar_elements,
    summary_of,
)
from ..metadata import metadata_files
from ..options import BuildOptions
from ..platforms import HOST, Platform
from . import c_model, c_names
from .assembly import binary_files, token_for, wrapper_sources


def declared_interface(model: type[Model], name: str, options: BuildOptions) -> Interface:
    return interface_with(model, name, list(scalar_elements(model, options, set())))


def interface_with(model: type[Model], name: str, elements: list[Element]) -> Interface:
    """Describes a model that keeps data outside its variables, so its state cannot be saved.

    Its outputs change only during a step.
    """
    interface = opaque_interface(c_names.identifier(name), summary_of(model), elements)
    return replace(
        interface,
        outputs={reference: [] for reference in interface.outputs},
        can_save=False,
        can_serialise=False,
        once_per_process=True,
    )


def handwritten_files(
    model: type[Model],
    interface: Interface,
    options: BuildOptions,
    headers: Mapping[str, str],
    behaviour: str,
    linked: Callable[[Platform], Sequence[str]] = lambda _: (),
) -> dict[str, bytes]:
    """Compiles the FMU, and gives its files.

    `behaviour` is the C text that follows the declarations. It includes the `headers`.
    """
    identifier = interface.identifier
    data = c_model.data_code(declarations(model, options), interface.elements, 0, c_names.CNames())
    code = f"{data}\n\n{behaviour}\n"
    sources = {**wrapper_sources(options.fmi), **toolchain.common_headers(), **headers}
    token = token_for(identifier, code, *sources.values())
    flags = ["_POSIX_C_SOURCE 200809L", "MODEL_HAS_HANDLE"]
    main = f"{identifier}_fmu.c"
    sources[main] = c_model.fmu_source(identifier, token, options.fmi, code, flags)
    files = metadata_files(interface, options.fmi, token, details_of(model))
    for platform in options.platforms or (HOST,):
        files.update(binary_files(sources, main, identifier, options, platform, linked(platform)))
    return files
