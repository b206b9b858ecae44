"""The platforms that an FMU can hold a binary for."""

import platform
import sys
from collections.abc import Collection, Iterable
from typing import NamedTuple

from .errors import BadInputError, unknown


class Platform(NamedTuple):
    """An operating system and processor, with the names that FMI and the compiler give it."""

    # As FMI 3 names it.
    name: str
    # FMI 2 does not tell processors apart.
    fmi2_name: str
    suffix: str
    zig_target: str

    def folders(self, fmi: int, built: Collection["Platform"]) -> list[str]:
        """Returns the folders that its binary goes into.

        In FMI 2, ARM gets the usual folder only if x86 leaves it free.
        """
        if fmi == 3:
            return [self.name]
        if self.name.startswith("x86_64"):
            return [self.fmi2_name]
        taken = any(other != self and other.fmi2_name == self.fmi2_name for other in built)
        return [self.name] if taken else [self.name, self.fmi2_name]


PLATFORMS = {
    found.name: found
    for found in (
        Platform("x86_64-windows", "win64", ".dll", "x86_64-windows-gnu"),
        Platform("x86_64-linux", "linux64", ".so", "x86_64-linux-gnu.2.17"),
        Platform("aarch64-linux", "linux64", ".so", "aarch64-linux-gnu.2.17"),
        Platform("x86_64-darwin", "darwin64", ".dylib", "x86_64-macos.11.0"),
        Platform("aarch64-darwin", "darwin64", ".dylib", "aarch64-macos.11.0"),
    )
}
_GROUPS = {
    **dict.fromkeys(("windows", "win64"), ("x86_64-windows",)),
    **dict.fromkeys(("linux", "linux64"), ("x86_64-linux",)),
    **dict.fromkeys(("macos", "darwin64"), ("x86_64-darwin", "aarch64-darwin")),
    "all": tuple(PLATFORMS),
}


def _host() -> Platform:
    system = {"win32": "windows", "darwin": "darwin"}.get(sys.platform, "linux")
    is_arm = platform.machine().lower() in ("aarch64", "arm64") and system != "windows"
    return PLATFORMS[f"{'aarch64' if is_arm else 'x86_64'}-{system}"]


HOST = _host()


def find_platforms(names: Iterable[str]) -> tuple[Platform, ...]:
    chosen: set[str] = set()
    for name in names:
        if name.lower() not in PLATFORMS and name.lower() not in _GROUPS:
            raise BadInputError(unknown("platform", name, [*PLATFORMS, *_GROUPS]))
        chosen.update(_GROUPS.get(name.lower(), [name.lower()]))
    return tuple(found for found in PLATFORMS.values() if found.name in chosen)
