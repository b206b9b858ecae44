"""Gives a draft the values and tables of its contactor file."""

from dataclasses import replace

from contactor_hil.fmus.description import Fmu
from contactor_hil.fmus.sources import takes_a_table

from ..files.document import Text
from ..files.quantities import quantity
from ..files.text_files import shown_path
from .draft import Draft

_USUAL_MODELS = {"mechanics": "mechanics2"}


def with_tables(draft: Draft) -> Draft:
    magnet = draft.product and draft.product.magnet
    if not magnet:
        return draft
    components, notes = dict(draft.components), [*draft.notes, *magnet.notes]
    for name, component in draft.components.items():
        if takes_a_table(component.source):
            components[name] = replace(
                component, source=replace(component.source, table=magnet.table)
            )
    if components == draft.components:
        notes = [
            *draft.notes,
            "The contactor's field tables are unused: only `electromagnet` and "
            "`electromagnet_inductance` read them.",
        ]
    return replace(draft, components=components, notes=notes)


def with_values(draft: Draft, fmus: dict[str, Fmu]) -> Draft:
    """The scenario's own values win. A value that a model swapped in later lacks is left out."""
    product = draft.product
    if product is None:
        return draft
    given = _turns(draft) | product.settings
    for model, settings in product.variants.items():
        if any(component.source.text == model for component in draft.components.values()):
            given |= settings
    kept, unused = {}, []
    for name, text in given.items():
        owner, _, variable = name.partition(".")
        if (
            owner in fmus
            and variable not in fmus[owner].variables
            and _is_another_model(draft, owner)
        ):
            unused.append(name)
        elif owner in fmus or owner not in product.written_for:
            kept[name] = text
    notes = [f"The models in use lack these values of {product.name}: {', '.join(unused)}."] * bool(
        unused
    )
    return replace(draft, settings={**kept, **draft.settings}, notes=[*draft.notes, *notes])


def _turns(draft: Draft) -> dict[str, Text]:
    """Data for a whole coil tells its turns."""
    assert draft.product is not None
    magnet = draft.product.magnet
    owners = [name for name, component in draft.components.items() if component.source.table]
    if magnet is None or quantity(magnet.turns.value, "", None) == 1:
        return {}
    return {f"{name}.turns": magnet.turns for name in owners}


def _is_another_model(draft: Draft, owner: str) -> bool:
    assert draft.product is not None
    source = draft.components[owner].source
    is_usual = source.text == _USUAL_MODELS.get(owner, owner)
    is_own = draft.components[owner].place.source == shown_path(draft.product.file)
    return not (is_usual or is_own)
