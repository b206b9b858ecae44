"""Reads a contactor file: one contactor's models, values and field tables."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..files.schema import Values, read_file
from ..files.shipped import find_file, shipped_contactors
from .contactor_keys import ContactorKeys

if TYPE_CHECKING:
    from .magnet_section import Magnet


@dataclass(frozen=True)
class ContactorFile:
    """What a contactor file holds. Its names are checked once it is part of a scenario."""

    name: str
    file: Path
    # The source of each component that it swaps.
    models: Values
    settings: Values
    # Further values, for when one of these models is in use.
    variants: dict[str, Values]
    magnet: "Magnet | None"
    # The components that the system had when this contactor was put into it.
    written_for: tuple[str, ...] = ()


def find_contactor(text: str, folder: Path) -> Path:
    return find_file(text, folder, "contactor", shipped_contactors())


def read_contactor(file: Path) -> ContactorFile:
    keys, magnet = read_file(file, ContactorKeys), None
    if keys.magnet:
        from .magnet_section import read_magnet

        magnet = read_magnet(keys.magnet, file.parent)
    return ContactorFile(keys.product, file, keys.components, keys.set, keys.variants, magnet)
