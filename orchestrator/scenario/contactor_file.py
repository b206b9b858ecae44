"""Reads a contactor file: one product's models, parameters and field tables."""

from pathlib import Path

from contactor_hil.fmus.errors import BadInputError, Problems, unknown

from ..controllers.sources import find_source
from ..files.schema import read_file
from ..files.shipped import find_file, shipped_contactors
from ..product.contactor_keys import ContactorKeys
from .draft import Draft, Product


def find_contactor(text: str, folder: Path) -> Path:
    return find_file(text, folder, "contactor", shipped_contactors())


def use_contactor(draft: Draft, file: Path) -> None:
    """Swaps its models in. Its values wait until all swaps are known."""
    keys, problems = read_file(file, ContactorKeys), Problems()
    draft.files.append(file)
    for name, source in keys.components.items():
        with problems.collect(source.place):
            if name not in draft.components:
                raise BadInputError(unknown("component", name, draft.components))
            draft.use(name, find_source(source.value, file.parent), source.place)
    product = Product(keys.product, file, keys.set, keys.variants, None, list(draft.components))
    if keys.magnet:
        from ..product.magnet_section import read_magnet

        with problems.collect():
            product.magnet = read_magnet(keys.magnet, file.parent)
            draft.files += product.magnet.files
    problems.raise_any()
    draft.product = product
