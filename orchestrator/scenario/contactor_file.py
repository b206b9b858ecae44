"""Reads a contactor file: one product's models, parameters and field tables."""

from pathlib import Path

from contactor_hil.fmus.errors import BadInputError, Problems, located, unknown

from ..controllers.sources import find_source
from ..files.document import Node, Text, read_versioned
from ..files.shipped import find_file, shipped_contactors
from .draft import Draft, Product

FORMAT = 1
KEYS = ("format", "product", "description", "components", "set", "variants", "magnet")


def find_contactor(text: str, folder: Path) -> Path:
    return find_file(text, folder, "contactor", shipped_contactors())


def use_contactor(draft: Draft, file: Path) -> None:
    """Swaps its models in. Its values wait until all swaps are known."""
    root, fields = read_versioned(file, "a contactor file", FORMAT, KEYS)
    if "product" not in fields:
        raise BadInputError("a contactor file needs `product`, with its name", root.place)
    draft.files.append(file)
    problems = Problems()

    def entries(key: str) -> dict[str, Node]:
        return fields[key].entries(key) if key in fields else {}

    def texts(nodes: dict[str, Node]) -> dict[str, Text]:
        return {name: node.text(name) for name, node in nodes.items()}

    for name, source in texts(entries("components")).items():
        with problems.collect(source.place):
            if name not in draft.components:
                raise BadInputError(unknown("component", name, draft.components))
            draft.use(name, find_source(source.value, file.parent), source.place)
    variants = {model: texts(node.entries(model)) for model, node in entries("variants").items()}
    product = Product(
        fields["product"].text("product").value, file, texts(entries("set")), variants
    )
    product.written_for = list(draft.components)
    if "magnet" in fields:
        from ..product.magnet_section import read_magnet

        with problems.collect(), located(fields["magnet"].place):
            product.magnet = read_magnet(fields["magnet"], file.parent)
            draft.files += product.magnet.files
    problems.raise_any()
    draft.product = product
