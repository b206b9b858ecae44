"""Builds XML in which any text is safe."""

import re
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import SubElement, indent, tostring

from .units import BASE_UNITS, Unit

__all__ = ["Node", "add", "add_base_unit", "serialised", "set_attributes"]

_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def add(parent: Node, tag: str, /, **attributes: object) -> Node:
    node = SubElement(parent, tag)
    set_attributes(node, **attributes)
    return node


def set_attributes(node: Node, /, **attributes: object) -> None:
    """Sets the attributes, leaving out those that are None or empty."""
    for name, value in attributes.items():
        if value is not None and value != "":
            text = str(value).lower() if isinstance(value, bool) else str(value)
            node.set(name, _NOT_XML.sub("\ufffd", text))


def add_base_unit(parent: Node, tag: str, unit: Unit) -> None:
    powers = {base: power for base, power in zip(BASE_UNITS, unit.exponents, strict=True) if power}
    factor = None if unit.factor == 1.0 else unit.factor
    add(parent, tag, **powers, factor=factor, offset=unit.offset or None)


def serialised(root: Node) -> bytes:
    indent(root)
    return bytes(tostring(root, encoding="UTF-8", xml_declaration=True)) + b"\n"
