"""Sorts a firmware project's options into those for the compiler and those for the linker."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from contactor_hil.fmus import toolchain
from contactor_hil.fmus.compiler_options import expanded

from .marking import MARKING_FLAGS
from .preemption import is_clang
from .tools import Tools

# addr2line 2.40 names the wrong file for some code with version 5 of the debug information.
_DEFAULTS = ("-O2", "-g", "-gdwarf-4", "-fwrapv", "-fno-strict-aliasing", "-ffp-contract=off")
# Embedded code relies on integers that wrap, but -fwrapv switches these checks off.
_OVERFLOW_CHECKS = {
    *("undefined", "integer", "signed-integer-overflow"),
    *("pointer-overflow", "shift", "shift-base"),
}
_BINARIES = (".o", ".obj", ".a", ".lib", ".so", ".dylib")


@dataclass(frozen=True)
class Flags:
    """The options of each step. `CFLAGS` go between `defaults` and `compiling`."""

    defaults: tuple[str, ...]
    compiling: tuple[str, ...]
    linking: tuple[str, ...]
    # Whether code is linked in that none of the sources holds.
    has_libraries: bool
    checks_addresses: bool
    # About how many times more blocks the code has than it usually has. Each then counts for less.
    # The checks for undefined behaviour add next to none.
    slowdown: int


def sorted_flags(flags: Iterable[str], folder: Path, tools: Tools) -> Flags:
    own = [*tools.checks(), *_joined(expanded(flags, folder))]
    every = [*_joined(expanded(toolchain.users_flags(), folder)), *own]
    checks = {
        check
        for flag in every
        if flag.startswith("-fsanitize=")
        for check in flag.partition("=")[2].split(",")
    }
    wraps = not (checks & _OVERFLOW_CHECKS or "-ftrapv" in every)
    compiling = [flag for flag in own if not _names_a_library(flag) and not flag.startswith("-L")]
    if tools.is_unoptimised:
        # ziglang would take -O0 as a wish for its sanitizer.
        compiling += ["-O0", "-g", *["-fno-sanitize=undefined"] * (not checks)]
        # Clang's preprocessed text lacks the folder, so a cache would give another copy's paths.
        compiling += [f"-fdebug-compilation-dir={folder.absolute()}"] * is_clang(None)
    compiling += MARKING_FLAGS * tools.coverage
    linking = [
        _in_full(flag, folder)
        for flag in own
        if _names_a_library(flag) or flag.startswith(("-L", "-fsanitize"))
    ]
    return Flags(
        defaults=tuple(flag for flag in _DEFAULTS if wraps or flag != "-fwrapv"),
        # A sanitizer that only printed its finding would let the run pass.
        compiling=(*compiling, *["-fno-sanitize-recover=all"] * bool(checks)),
        linking=tuple(linking),
        has_libraries=any(_names_a_library(flag) and flag != "-lm" for flag in every),
        checks_addresses="address" in checks,
        slowdown=2 if tools.is_unoptimised or "address" in checks else 1,
    )


def _joined(flags: Iterator[str]) -> Iterator[str]:
    return (flag + next(flags, "") if flag in ("-l", "-L", "-I", "-D") else flag for flag in flags)


def _names_a_library(flag: str) -> bool:
    if flag.startswith("-"):
        return flag.startswith("-l")
    return Path(flag).suffix in _BINARIES or ".so." in Path(flag).name


def _in_full(flag: str, folder: Path) -> str:
    """The linker runs in the cache, where a relative path would mean something else."""
    if flag.startswith("-L"):
        return f"-L{folder.absolute() / flag[2:]}"
    return flag if flag.startswith("-") else str(folder.absolute() / flag)
