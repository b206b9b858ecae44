"""Compiles the user's firmware, and links it with the simulated microcontroller."""

import logging
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from contactor_hil.fmus import cache, toolchain
from contactor_hil.fmus.errors import BadInputError
from contactor_hil.fmus.options import BuildOptions
from contactor_hil.fmus.platforms import HOST, Platform
from contactor_hil.fmus.sources import cached_fmu, folder_digest
from contactor_hil.models._core.variables import Scalar

from .card import FirmwareCard

_HEADERS = Path(__file__).parent / "c"
HEADER = _HEADERS / "chil_firmware.h"
# Embedded code relies on integers that wrap, and on casts between pointer types.
_DEFAULT_FLAGS = ("-O2", "-g", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off")
_NEEDED_FLAGS = ("-fPIC", "-fvisibility=hidden", "-fno-lto", f"-I{_HEADERS}")
_MOST_OUTPUT = 4000


@dataclass(frozen=True)
class Firmware:
    """The recipe for one firmware. The compiler runs in `folder`, so relative paths start there."""

    folder: Path
    sources: tuple[str, ...]
    flags: tuple[str, ...] = ()
    starts: tuple[tuple[str, Scalar], ...] = ()

    def unpacked(self, name: str, options: BuildOptions) -> Path:
        options = replace(options, starts=(*self.starts, *options.starts))
        for_linker = [flag for flag in self.flags if flag.startswith(("-l", "-fsanitize"))]
        objects = {
            platform: [*self._objects(options.target(platform)), *for_linker]
            for platform in options.platforms or (HOST,)
        }
        identity = [name, folder_digest(Path(__file__).parent), repr(objects)]
        return cached_fmu(identity, options, lambda: _linked(name, options, objects))

    def _objects(self, target: Platform | None) -> list[str]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(lambda source: str(self._object(source, target)), self.sources))

    def _object(self, source: str, target: Platform | None) -> Path:
        """Keyed by the preprocessed text, so that an edit to any header is noticed."""
        arguments = [
            *self.flags,
            *_NEEDED_FLAGS,
            "-x",
            "c",
            f"./{source}" if source[0] == "-" else source,
        ]
        text = self._compile([*arguments, "-E"], target)[0]

        def fill(folder: Path) -> None:
            logger = logging.getLogger(__name__)
            logger.info("Compiling %s", source)
            if warnings := self._compile(
                [*arguments, "-c", "-o", str(folder / "firmware.o")], target
            )[1]:
                logger.warning("%s", warnings)

        key = cache.digest(toolchain.fingerprint(target), *_DEFAULT_FLAGS, *arguments, text)
        return cache.entry("objects", key, fill) / "firmware.o"

    def _compile(self, arguments: list[str], target: Platform | None) -> tuple[bytes, str]:
        try:
            done = toolchain.run_compiler(_DEFAULT_FLAGS, arguments, self.folder, target)
        except ValueError as error:
            raise BadInputError(f"an option cannot be passed to the compiler: {error}") from None
        messages = done.stderr.decode(errors="replace")[:_MOST_OUTPUT].rstrip()
        if done.returncode != 0:
            raise BadInputError(f"the firmware does not compile:\n{messages}")
        return done.stdout, messages


def _linked(
    name: str, options: BuildOptions, objects: dict[Platform, list[str]]
) -> dict[str, bytes]:
    from contactor_hil.fmus.native.handwritten import declared_interface, handwritten_files

    def linked(platform: Platform) -> list[str]:
        # Otherwise Linux would find a missing function only when the library is loaded.
        return [*objects[platform], *["-Wl,--no-undefined"] * (platform.suffix == ".so")]

    interface = declared_interface(FirmwareCard, name, options)
    headers = {n: t for n, t in toolchain.read_sources(_HEADERS).items() if n.endswith(".h")}
    behaviour = '#include "chil_card.h"'
    try:
        return handwritten_files(FirmwareCard, interface, options, headers, behaviour, linked)
    except toolchain.CompilerError as error:
        raise BadInputError(_link_failure(error.output)) from None


def _link_failure(output: str) -> str:
    missing = re.findall(r"undefined (?:hidden )?(?:reference to|symbol:) [`']?(\w+)", output)
    if not missing:
        return f"the firmware does not link:\n{output}"
    return (
        f"the firmware does not link: nothing defines {', '.join(dict.fromkeys(missing))}. "
        "Each source must be among the `sources` of a firmware project file (.yaml)"
    )
