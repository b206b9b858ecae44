"""The values of an element's parameter bindings, with mappings and prefixes applied."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from contactor_hil.fmus.errors import BadInputError, Place, shown

from ..scenario import Transformation
from .package import NamedUnit, Xml, XmlFile, converts_units, tag, typed_child

_PARAMETER_SET = "application/x-ssp-parameter-set"


@dataclass(frozen=True)
class Parameter:
    name: str
    # Several for an array. Text stands for a string, a binary or an enumeration's item.
    values: tuple[float | str, ...]
    measure: NamedUnit
    place: Place
    # Applies after the value is converted to its target's unit.
    transformation: Transformation


def bound_parameters(document: XmlFile, element: Xml) -> Iterator[Parameter]:
    """Yield the parameters that are bound to an element, in order, so that a later one wins."""
    for binding in element.iterfind("{*}ParameterBindings/{*}ParameterBinding"):
        if binding.get("type", _PARAMETER_SET) != _PARAMETER_SET:
            message = f"a parameter source of type {shown(binding.get('type'))} cannot be read"
            raise BadInputError(message, document.place(binding))
        holder, values = _content(document, binding, "{*}ParameterValues/{*}ParameterSet")
        entries = _mapping_entries(document, binding)
        unused = dict(entries or {})
        for node in values.iterfind("{*}Parameters/{*}Parameter"):
            parameter = _parameter(holder, values, node)
            name = binding.get("prefix", "") + parameter.name
            unused.pop(name, None)
            if entries is None:
                yield replace(parameter, name=name)
            for owner, entry in (entries or {}).get(name, ()):
                yield replace(
                    parameter,
                    name=owner.required(entry, "target"),
                    measure=parameter.measure if converts_units(entry) else NamedUnit(),
                    transformation=owner.transformation(entry),
                )
        # Under a name that no variable has, so that it is reported as matching nothing.
        for name in unused:
            place = document.place(binding)
            yield Parameter(
                f"{name} (a mapping's source)", (), NamedUnit(), place, Transformation()
            )


def _content(document: XmlFile, node: Xml, inline_path: str) -> tuple[XmlFile, Xml]:
    """Return what the node holds, or else the root of the file that it refers to."""
    inline = node.find(inline_path)
    if inline is not None:
        return document, inline
    if node.get("sourceBase") == "component":
        raise BadInputError("a source inside a component cannot be read", document.place(node))
    other = document.follow(node)
    return other, other.root


def _mapping_entries(
    document: XmlFile, binding: Xml
) -> dict[str, list[tuple[XmlFile, Xml]]] | None:
    node = binding.find("{*}ParameterMapping")
    if node is None:
        return None
    holder, mapping = _content(document, node, "{*}ParameterMapping")
    entries: dict[str, list[tuple[XmlFile, Xml]]] = {}
    for entry in mapping.iterfind("{*}MappingEntry"):
        # A mapping that was made from a template has entries that nobody has filled in.
        if "" not in (entry.get("source"), entry.get("target")):
            entries.setdefault(holder.required(entry, "source"), []).append((holder, entry))
    return entries


def _parameter(document: XmlFile, scope: Xml, node: Xml) -> Parameter:
    name, typed, place = document.required(node, "name"), typed_child(node), document.place(node)
    if typed is None:
        raise BadInputError(f"the parameter {shown(name)} has no value", place)
    values: list[float | str]
    if tag(typed) in ("String", "Binary", "Enumeration"):
        holders = typed.findall("{*}Value") or [typed]
        values = [holder.get("value", "") for holder in holders]
    else:
        words = document.required(typed, "value").split()
        values = [document.parsed(word, typed, "value") for word in words]
    return Parameter(name, tuple(values), document.measure(typed, scope), place, Transformation())
