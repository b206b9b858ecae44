"""Writes an FMI 2.0 model description."""

import re
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import SubElement, indent, tostring

from . import units
from .errors import located
from .interface import Element, Interface

_TYPE_TAGS = {float: "Real", int: "Integer", bool: "Boolean"}
_NOT_XML = re.compile("[^\t\n\r -\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def model_description(
    identifier: str, token: str, description: str, tool: str, interface: Interface
) -> bytes:
    plain_names = all(element.name.isascii() for element in interface.elements)
    root = Node("fmiModelDescription")
    _set(
        root,
        fmiVersion="2.0",
        modelName=identifier,
        guid=token,
        description=description,
        generationTool=tool,
        variableNamingConvention="structured" if plain_names else "flat",
    )
    co_simulation = _add(
        root,
        "CoSimulation",
        modelIdentifier=identifier,
        canHandleVariableCommunicationStepSize=True,
        canNotUseMemoryManagementFunctions=True,
        canGetAndSetFMUstate=True,
        canSerializeFMUstate=True,
    )
    _add(_add(co_simulation, "SourceFiles"), "File", name=f"{identifier}.c")
    _add_units(_add(root, "UnitDefinitions"), interface.elements)
    _add(_add(root, "LogCategories"), "Category", name="logStatusError")
    _add(root, "DefaultExperiment", startTime=0.0, stopTime=1.0, stepSize=50e-6)
    variables = _add(root, "ModelVariables")
    for reference, element in enumerate(interface.elements):
        _add_variable(variables, reference, element)
    structure = _add(root, "ModelStructure")
    _add_unknowns(structure, "Outputs", interface.outputs)
    _add_unknowns(structure, "InitialUnknowns", interface.initial_unknowns)
    indent(root)
    return bytes(tostring(root, encoding="UTF-8", xml_declaration=True)) + b"\n"


def _add_units(parent: Node, elements: list[Element]) -> None:
    users = {e.declared.unit: e.name for e in elements if e.declared.type is float}
    for name in sorted(filter(None, users)):
        with located(None, users[name]):
            unit = units.parse(name)
        powers = zip(units.BASE_UNITS, unit.exponents, strict=True)
        _add(
            _add(parent, "Unit", name=name),
            "BaseUnit",
            **{base: power for base, power in powers if power},
            factor=None if unit.factor == 1.0 else unit.factor,
            offset=unit.offset or None,
        )


def _add_variable(parent: Node, reference: int, element: Element) -> None:
    declared = element.declared
    initial = "calculated" if element.start is None else "exact"
    node = _add(
        parent,
        "ScalarVariable",
        name=element.name,
        valueReference=reference,
        description=declared.description,
        causality=element.causality,
        variability=element.variability,
        initial=None if element.causality in ("input", "independent") else initial,
    )
    value = _add(node, _TYPE_TAGS[declared.type], start=element.start)
    if declared.type is float:
        _set(value, unit=declared.unit)
    for bound, limit in (("min", declared.min), ("max", declared.max)):
        if limit is not None and declared.type is not bool and abs(limit) != float("inf"):
            _set(value, **{bound: declared.type(limit)})


def _add_unknowns(parent: Node, tag: str, unknowns: dict[int, list[int]]) -> None:
    if unknowns:
        group = _add(parent, tag)
        for reference, knowns in unknowns.items():
            unknown = _add(group, "Unknown", index=reference + 1)
            unknown.set("dependencies", " ".join(str(known + 1) for known in knowns))


def _add(parent: Node, tag: str, /, **attributes: object) -> Node:
    node = SubElement(parent, tag)
    _set(node, **attributes)
    return node


def _set(node: Node, /, **attributes: object) -> None:
    for name, value in attributes.items():
        if value is not None and value != "":
            text = str(value).lower() if isinstance(value, bool) else str(value)
            node.set(name, _NOT_XML.sub("\ufffd", text))
