"""A developer's tools for firmware, and the compiler options that they need."""

import functools
import tempfile
from dataclasses import dataclass
from pathlib import Path

from contactor_hil.fmus import cache, toolchain

from .preemption import is_clang


@dataclass(frozen=True)
class Tools:
    """Which tools are switched on. Each has the name of its option."""

    sanitize: bool = False
    coverage: bool = False
    debug: bool = False

    def words(self) -> list[str]:
        """These tools as a command line has them."""
        return [f"--{name}" for name, is_on in vars(self).items() if is_on]

    @property
    def traps(self) -> bool:
        """Whether a failed check is an illegal instruction, for want of a library to report it."""
        return self.sanitize and not _has_sanitizer_library(toolchain.fingerprint())

    @property
    def is_unoptimised(self) -> bool:
        # An optimiser merges a function's traps into one, which then has no line of its own.
        return self.coverage or self.debug or self.traps

    def checks(self) -> list[str]:
        """The options for `sanitize`. A project's own come later, so it can switch a check off."""
        if not self.sanitize:
            return []
        # Without it, GCC lets an index run past an array at the end of a structure.
        strict = "" if is_clang(None) else ",bounds-strict"
        trap = ["-fsanitize-undefined-trap-on-error"] * self.traps
        return [f"-fsanitize=undefined,float-cast-overflow{strict}", *trap]


@functools.cache
def _has_sanitizer_library(_: str) -> bool:
    # Clang leaves its library to the program, which here is Python.
    if is_clang(None):
        return False
    with tempfile.TemporaryDirectory(dir=cache.root()) as scratch:
        Path(scratch, "trial.c").write_text("int trial(int n) { return n + 1; }\n")
        arguments = ["-w", "-shared", "-fPIC", "-fsanitize=undefined", "trial.c", "-o", "trial"]
        return toolchain.run_compiler((), arguments, Path(scratch), None).returncode == 0
