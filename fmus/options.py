"""The ways in which one model can be built."""

from collections.abc import Iterable
from dataclasses import dataclass

from contactor_hil.models._variables import Scalar

from .errors import BadInputError, unknown
from .platforms import Platform, find_platforms


@dataclass(frozen=True)
class BuildOptions:
    fmi: int = 2
    # Without any, this machine, with its own compiler.
    platforms: tuple[Platform, ...] = ()
    # By FMI variable name.
    starts: tuple[tuple[str, Scalar], ...] = ()
    black_box: bool = False
    # The parameters that a black box shows.
    exposed: tuple[str, ...] = ()

    def target(self, platform: Platform) -> Platform | None:
        """What to cross-compile for. None is this machine's own compiler."""
        return platform if self.platforms else None


def names(given: Iterable[str]) -> tuple[str, ...]:
    """One name alone stands for a list of one, not for its letters."""
    return (given,) if isinstance(given, str) else tuple(given)


def target_options(fmi: int, platforms: Iterable[str]) -> BuildOptions:
    if fmi not in (2, 3):
        raise BadInputError(unknown("FMI version", str(fmi), ("2", "3")))
    return BuildOptions(fmi, find_platforms(names(platforms)))
