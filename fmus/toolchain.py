"""Finds the C compiler, and compiles shared libraries into the cache."""

import importlib.util
import logging
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from . import cache
from .errors import BadInputError, Place

LIBRARY_SUFFIX = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
FMI2_PLATFORM = {"win32": "win64", "darwin": "darwin64"}.get(sys.platform, "linux64")

_FLAGS = (
    "-std=c11",
    "-O3",
    "-shared",
    "-fPIC",
    "-fvisibility=hidden",
    "-fno-math-errno",
    # Fused multiply-adds would make results differ between platforms.
    "-ffp-contract=off",
)
_LIBRARIES = ("-lm", "-ldl") if sys.platform == "linux" else ()


def compiler() -> list[str]:
    """`CC`, else the system compiler, else the ziglang package."""
    if chosen := _words("CC"):
        path = shutil.which(chosen[0])
        if path is None:
            raise BadInputError(f"the C compiler {chosen[0]!r} was not found", Place("CC"))
        return [str(Path(path).absolute()), *chosen[1:]]
    for name in ("cc", "gcc", "clang"):
        if path := shutil.which(name):
            return [path]
    if importlib.util.find_spec("ziglang"):
        return [sys.executable, "-m", "ziglang", "cc"]
    raise BadInputError(
        "no C compiler was found. Install gcc or clang, set CC, or run: pip install ziglang"
    )


def fmi_headers() -> Path:
    # Found without importing FMPy, which is slow to start.
    spec = importlib.util.find_spec("fmpy")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent / "c-code"


def fingerprint() -> str:
    """Changes whenever the same sources could give another binary."""
    command = compiler()
    program = Path(command[0]).stat()
    identity = f"{program.st_size} {program.st_mtime_ns} {sys.platform} {platform.machine()}"
    return cache.digest(identity, *command, *_FLAGS, *_words("CFLAGS"))


def read_sources(folder: Path) -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in sorted(folder.glob("*.[ch]"))}


def shared_library(sources: Mapping[str, str], main: str) -> Path:
    """The library compiled from `main`, which includes the other sources."""
    name = "library" + LIBRARY_SUFFIX

    def fill(folder: Path) -> None:
        logging.getLogger(__name__).info("Compiling %s", main)
        for file, text in sources.items():
            (folder / file).write_text(text, "utf-8")
        options = [*_FLAGS, *_words("CFLAGS"), f"-I{fmi_headers()}"]
        _run([*compiler(), *options, main, "-o", name, *_LIBRARIES], folder)
        if not (folder / name).is_file():
            raise BadInputError(f"the C compiler {compiler()[0]} wrote no library")

    key = cache.digest(fingerprint(), main, *sources, *sources.values())
    return cache.entry("libraries", key, fill) / name


def _run(command: list[str], folder: Path) -> None:
    try:
        done = subprocess.run(
            command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
    except OSError as error:
        raise BadInputError(f"cannot run the C compiler {command[0]}: {error.strerror}") from None
    if done.returncode != 0:
        output = (done.stdout + done.stderr).decode(errors="replace")[:4000]
        raise BadInputError(f"the C compiler failed: {shlex.join(command)}\n{output}".rstrip())


def _words(variable: str) -> list[str]:
    text = os.environ.get(variable, "")
    if variable == "CC" and text and Path(text).is_file():
        return [text]
    try:
        return shlex.split(text, posix=os.name == "posix")
    except ValueError as error:
        raise BadInputError(str(error), Place(variable)) from None
