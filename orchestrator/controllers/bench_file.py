"""Reads a bench file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contactor_hil.adapters.daq.runtime.bench import GROUPS, Bench, VirtualDevice
from contactor_hil.fmus.errors import BadInputError, located, shown

from ..files.document import Text
from ..files.schema import read_file
from ..files.shipped import check_chain, find_file, shipped_benches
from ..files.text_files import shown_path
from .bench_channels import read_channels
from .bench_keys import BenchKeys, VirtualKeys


@dataclass(frozen=True)
class BenchFile:
    """A bench, with what its files say beyond the adapter's own settings."""

    bench: Bench
    description: str
    # What each further channel is connected to.
    signals: dict[str, Text]
    files: list[Path]


def read_bench(text: str) -> BenchFile:
    """Read a file, or the shipped bench of this name, over the benches that it starts from."""
    chain = _chain(text, Path(), ())
    options: dict[str, Any] = {}
    sides: dict[str, dict[str, Any]] = {"to_card": {}, "from_card": {}}
    virtual: dict[str, Any] | None = None
    for file, keys in chain:
        for key, value in keys.given().items():
            if key in sides:
                sides[key] = _without_nulls(sides[key] | value.given())
            elif key == "virtual":
                virtual = _without_nulls((virtual or {}) | _virtual(value, file)) if value else None
            elif key != "bench":
                options[key] = value
    file, keys = chain[-1]
    with located(keys.place):
        if "device" not in options:
            raise BadInputError("a bench file needs `device`, such as `device: Dev1`")
        channels, duty, signals = read_channels(**sides)
    channels.sort(key=lambda channel: GROUPS.index(channel.group))
    description = options.pop("description", None) or ""
    bench = Bench(
        name=text if text in shipped_benches() else shown_path(file),
        channels=tuple(channels),
        duty=duty,
        virtual=None if virtual is None else VirtualDevice(**virtual),
        **options,
    )
    return BenchFile(bench, description, signals, [file for file, _ in chain])


def _chain(text: str, folder: Path, including: tuple[Path, ...]) -> list[tuple[Path, BenchKeys]]:
    """Return the files that this bench starts from, the earliest first, and then its own."""
    file = find_file(text, folder, "bench", shipped_benches())
    check_chain(including, file, f"the bench {shown(text)}")
    keys = read_file(file, BenchKeys)
    if not keys.bench:
        return [(file, keys)]
    with located(keys.bench.place):
        return [*_chain(keys.bench.value, file.parent, (*including, file.resolve())), (file, keys)]


def _without_nulls(entries: dict[str, Any]) -> dict[str, Any]:
    return {name: entry for name, entry in entries.items() if entry is not None}


def _virtual(keys: VirtualKeys | bool, file: Path) -> dict[str, Any]:
    if isinstance(keys, bool):
        return {}
    options = keys.given()
    if keys.state:
        options["state"] = str(file.parent / keys.state)
    if isinstance(keys.stalls, list):
        options["stalls"] = tuple((stall.at, stall.for_) for stall in keys.stalls)
    return options
