"""Reads `magnet` of a contactor file, and the field tables that it names."""

from dataclasses import dataclass
from pathlib import Path

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, located
from contactor_hil.fmus.sources import existing_file
from contactor_hil.models import MagnetTable

from ..files.document import Node, Text
from ..files.quantities import choice, quantity
from .field_checks import warnings_on
from .field_files import AXES, QUANTITIES, FieldFile, Points
from .field_table import Reading, magnet_table

_LINKAGES = ("flux_linkage", "inductance", "coenergy")
_KEYS = ("file", "sheet", "turns", *QUANTITIES, "units", "rows", "closed_at", "opens")


@dataclass(frozen=True)
class Magnet:
    table: MagnetTable
    turns: Text
    files: list[Path]
    notes: list[str]


def read_magnet(node: Node, folder: Path) -> Magnet:
    fields = node.fields("magnet", _KEYS)
    stated = fields.pop("units").fields("units", QUANTITIES) if "units" in fields else {}
    given = {key: entry.text(key) for key, entry in fields.items()}
    with located(node.place, "magnet"):
        reading = _reading(given, stated)
        kinds = [kind for kind in _LINKAGES if kind in given]
        if len(kinds) > 1:
            raise BadInputError(f"give only one of {', '.join(kinds)}")
        files: list[Path] = []
        force, kind, linkage = (_from_one_file if "file" in given else _from_two_files)(
            given, kinds, folder, files
        )
        table = magnet_table(force, kind, linkage, reading)
        return Magnet(table, given["turns"], files, [*reading.notes, *warnings_on(table)])


def _reading(given: dict[str, Text], stated: dict[str, Node]) -> Reading:
    if "turns" not in given:
        raise BadInputError(
            "it needs `turns`: those that the data was calculated for, such as 1 or 900"
        )
    with located(given["turns"].place, "turns"):
        if (turns := float(quantity(given["turns"].value, "", None))) < 1:
            raise BadInputError("must be 1 or more")
    reading = Reading(turns, {})
    for name, node in stated.items():
        with located(node.place, name):
            unit = node.text(name).value
            units.parse(units.spelled(reading.units.setdefault(name, unit)) or unit)
    for key, text in given.items():
        with located(text.place, key):
            if key == "rows":
                reading.rows = choice(text.value, "axis", ("position", "current"))
            elif key == "opens":
                reading.opens = choice(text.value, "direction", ("up", "down"))
            elif key == "closed_at":
                reading.closed_at = float(quantity(text.value, "m", units.parse("m")))
    return reading


def _opened(
    name: Text, given: dict[str, Text], named: tuple[str, ...], folder: Path, files: list[Path]
) -> FieldFile:
    with located(name.place):
        files.append(existing_file(name.value, folder))
    sheet = given["sheet"].value if "sheet" in given else None
    return FieldFile(files[-1], sheet, {key: given[key].value for key in named if key in given})


def _from_one_file(
    given: dict[str, Text], kinds: list[str], folder: Path, files: list[Path]
) -> tuple[Points, str, Points]:
    file = _opened(given["file"], given, QUANTITIES, folder, files)
    if file.is_one_grid:
        raise BadInputError(
            "a grid holds one quantity, so name two files: `force: FILE` and `flux_linkage: FILE`"
        )
    kind = next(iter(kinds or filter(file.has, _LINKAGES)), _LINKAGES[0])
    return file.points("force"), kind, file.points(kind)


def _from_two_files(
    given: dict[str, Text], kinds: list[str], folder: Path, files: list[Path]
) -> tuple[Points, str, Points]:
    if "force" not in given or not kinds:
        raise BadInputError(
            f"it needs `file`, or a file for `force` and one for {' or '.join(_LINKAGES)}"
        )
    force, linkage = (
        _opened(given[key], given, AXES, folder, files).points(key) for key in ("force", kinds[0])
    )
    return force, kinds[0], linkage
