"""Compiles the user's firmware, and links it with the simulated microcontroller."""

import logging
import os
import re
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from contactor_hil.fmus import cache, toolchain
from contactor_hil.fmus.compiler_options import file_digest, hidden_inputs
from contactor_hil.fmus.errors import BadInputError
from contactor_hil.fmus.options import BuildOptions
from contactor_hil.fmus.platforms import HOST, Platform
from contactor_hil.fmus.sources import cached_fmu, folder_digest
from contactor_hil.models._core.variables import Scalar

from .card import FirmwareCard
from .flags import Flags, sorted_flags

_HEADERS = Path(__file__).parent / "c"
HEADER = _HEADERS / "chil_firmware.h"
_NEEDED_FLAGS = ("-fPIC", "-fvisibility=hidden", "-fno-lto", f"-I{_HEADERS}")
# For keys, so that the time alone makes no new build. An object keeps the time of its compilation.
_NO_TIME_STAMPS = (
    "-Wno-builtin-macro-redefined",
    '-D__DATE__="Jan  1 1970"',
    '-D__TIME__="00:00:00"',
    '-D__TIMESTAMP__="Thu Jan  1 00:00:00 1970"',
)
_READS_FILES = re.compile(rb"\.(?:incbin|include)\b", re.IGNORECASE)
# Stands in for the card in a trial link. It calls the entry points, which may lie in an archive.
_TRIAL_CARD = """
void firmware_init(void), firmware_tick(void);
void chil_trial(void) { firmware_init(), firmware_tick(); }
void chil_adc_read(void) {} void chil_pwm_write(void) {} void chil_probe(void) {}
void chil_pin_read(void) {} void chil_pin_write(void) {}
"""
_MOST_OUTPUT = 4000


@dataclass(frozen=True)
class Firmware:
    """The recipe for one firmware. The compiler runs in `folder`, so relative paths start there."""

    folder: Path
    sources: tuple[str, ...]
    flags: tuple[str, ...] = ()
    starts: tuple[tuple[str, Scalar], ...] = ()

    @property
    def has_libraries(self) -> bool:
        return sorted_flags(self.flags, self.folder).has_libraries

    def unpacked(self, name: str, options: BuildOptions) -> Path:
        options = replace(options, starts=(*self.starts, *options.starts))
        flags = sorted_flags(self.flags, self.folder)
        objects = {
            platform: _Build(self.folder, flags, options.target(platform)).for_linker(self.sources)
            for platform in options.platforms or (HOST,)
        }
        identity = [name, folder_digest(Path(__file__).parent), repr(objects)]
        return cached_fmu(identity, options, lambda: _linked(name, options, objects))


@dataclass(frozen=True)
class _Build:
    """Compiles for one platform. A step whose inputs cannot be listed is repeated to get a key."""

    folder: Path
    flags: Flags
    target: Platform | None

    def for_linker(self, sources: tuple[str, ...]) -> list[str]:
        """Returns the objects and options, which differ whenever the linked code would."""
        hidden = hidden_inputs(self.flags.compiling, self.folder)
        tools = cache.digest(toolchain.fingerprint(self.target), *self.flags.defaults, *hidden)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            words = [*pool.map(partial(self._object, tools), sources), *self.flags.linking]
        if self.flags.has_libraries:
            words.append(f"-DCHIL_LIBRARIES={self._linked_content(words)}")
        return words

    def _object(self, tools: str, source: str) -> str:
        file = f"./{source}" if source[0] == "-" else source
        arguments = [*self.flags.compiling, *_NEEDED_FLAGS, "-x", "c", file]
        content = self._content(arguments)

        def fill(folder: Path) -> None:
            logger = logging.getLogger(__name__)
            logger.info("Compiling %s", source)
            if warnings := self._compile([*arguments, "-c", "-o", str(folder / "firmware.o")])[1]:
                logger.warning("%s", warnings)
            # Otherwise the new code would be kept for good under the key of the old.
            if self._content(arguments) != content:
                raise BadInputError(f"{source} changed while it was being compiled; try again")

        return str(
            cache.entry("objects", cache.digest(tools, *arguments, content), fill) / "firmware.o"
        )

    def _content(self, arguments: list[str]) -> bytes:
        """Returns the preprocessed text, or the object if the assembler reads files of its own."""
        text = self._compile([*arguments, *_NO_TIME_STAMPS, "-E"])[0]
        if not _READS_FILES.search(text):
            return text
        with tempfile.TemporaryDirectory(dir=cache.root()) as scratch:
            trial = Path(scratch, "firmware.o")
            self._compile([*arguments, *_NO_TIME_STAMPS, "-g0", "-c", "-o", str(trial)])
            return text + trial.read_bytes()

    def _linked_content(self, words: list[str]) -> str:
        """Returns a digest of a trial link, and of the shared libraries that it would load.

        Only the linker knows which archives, objects and scripts its options lead to.
        """
        with tempfile.TemporaryDirectory(dir=cache.root()) as scratch:
            name = "trial" + (self.target or HOST).suffix
            Path(scratch, "card.c").write_text(_TRIAL_CARD)
            arguments = ["-shared", "-fPIC", "-w", "-s", "card.c", *words, "-lm", "-o", name]
            done = toolchain.run_compiler((), arguments, Path(scratch), self.target)
            if done.returncode != 0:
                raise BadInputError(_link_failure(toolchain.CompilerError(done).output))
            files = [Path(scratch, name)]
            if self.target is None and shutil.which("ldd"):
                listed = subprocess.run(["ldd", files[0]], capture_output=True, check=False).stdout
                found = re.findall(r"(?:^\t|=> )(/.*) \(0x", os.fsdecode(listed), re.MULTILINE)
                files += map(Path, found)
            return cache.digest(*filter(None, map(file_digest, files)))

    def _compile(self, arguments: list[str]) -> tuple[bytes, str]:
        try:
            done = toolchain.run_compiler(self.flags.defaults, arguments, self.folder, self.target)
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
