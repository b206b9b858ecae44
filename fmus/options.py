"""The ways in which one model can be built."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from contactor_hil.models._core.variables import Scalar

from .errors import BadInputError, Place, unknown
from .platforms import Platform, find_platforms
from .toolchain import refuse_this_processor


@dataclass(frozen=True)
class BuildOptions:
    """The choices for one build: FMI version, platforms, start values and what is hidden."""

    fmi: int = 2
    # Without any, this machine, with its own compiler.
    platforms: tuple[Platform, ...] = ()
    # By FMI variable name.
    starts: tuple[tuple[str, Scalar], ...] = ()
    black_box: bool = False
    # The parameters that a black box shows.
    exposed: tuple[str, ...] = ()

    def target(self, platform: Platform) -> Platform | None:
        """Returns the platform to cross-compile for, or None for this machine's own compiler."""
        return platform if self.platforms else None


def names(given: Iterable[str]) -> tuple[str, ...]:
    """Returns the names as a tuple. A single string is one name, not a list of letters."""
    return (given,) if isinstance(given, str) else tuple(given)


def matching(patterns: Iterable[str], known: Iterable[str], what: str, option: str) -> list[str]:
    """Returns the known names that the patterns select.

    In a pattern `*` stands for any text. An array's name stands for all of its elements.
    """
    found: set[str] = set()
    known = list(known)
    for pattern in patterns:
        form = re.compile(".*".join(map(re.escape, re.split(r"\*+", pattern))) + r"(\[\d+\])?")
        if not (matches := set(filter(form.fullmatch, known))):
            choices = dict.fromkeys(name.partition("[")[0] for name in known)
            raise BadInputError(unknown(what, pattern, choices), Place(f"{option} {pattern}"))
        found |= matches
    return [name for name in known if name in found]


def target_options(fmi: int, platforms: Iterable[str]) -> BuildOptions:
    if fmi not in (2, 3):
        raise BadInputError(unknown("FMI version", str(fmi), ("2", "3")))
    refuse_this_processor()
    return BuildOptions(fmi, find_platforms(names(platforms)))
