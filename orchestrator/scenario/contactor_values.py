"""Gives a scenario the values and tables of its contactor file."""

from dataclasses import replace

from contactor_hil.fmus.description import Fmu
from contactor_hil.fmus.sources import takes_a_table

from ..files.document import Text
from ..files.quantities import quantity
from ..files.text_files import shown_path
from .scenario import Scenario

_USUAL_MODELS = {"mechanics": "mechanics2"}


def with_field_tables(scenario: Scenario) -> Scenario:
    """Give the contactor's field table to each model that reads one."""
    magnet = scenario.contactor and scenario.contactor.magnet
    if not magnet:
        return scenario
    components, notes = dict(scenario.components), [*scenario.notes, *magnet.notes]
    for name, component in scenario.components.items():
        if takes_a_table(component.source):
            components[name] = replace(
                component, source=replace(component.source, table=magnet.table)
            )
    if components == scenario.components:
        notes = [
            *scenario.notes,
            "The contactor's field tables are unused: only `electromagnet` and "
            "`electromagnet_inductance` read them.",
        ]
    return replace(scenario, components=components, notes=notes)


def with_contactor_values(scenario: Scenario, fmus: dict[str, Fmu]) -> Scenario:
    """Add the contactor's values below the scenario's own, but for those that a model lacks."""
    contactor = scenario.contactor
    if contactor is None:
        return scenario
    given = _turns(scenario) | contactor.settings
    for model, settings in contactor.variants.items():
        if any(component.source.text == model for component in scenario.components.values()):
            given |= settings
    kept, unused = {}, []
    for name, text in given.items():
        owner, _, variable = name.partition(".")
        if (
            owner in fmus
            and variable not in fmus[owner].variables
            and _is_another_model(scenario, owner)
        ):
            unused.append(name)
        elif owner in fmus or owner not in contactor.written_for:
            kept[name] = text
    notes = [
        f"The models in use lack these values of {contactor.name}: {', '.join(unused)}."
    ] * bool(unused)
    return replace(
        scenario, settings={**kept, **scenario.settings}, notes=[*scenario.notes, *notes]
    )


def _turns(scenario: Scenario) -> dict[str, Text]:
    """Return the coil's turns as a value, if the field table was calculated for a whole coil."""
    assert scenario.contactor is not None
    magnet = scenario.contactor.magnet
    owners = [name for name, component in scenario.components.items() if component.source.table]
    if magnet is None or quantity(magnet.turns.value, "", None) == 1:
        return {}
    return {f"{name}.turns": magnet.turns for name in owners}


def _is_another_model(scenario: Scenario, owner: str) -> bool:
    """Tell whether a component has a model that the contactor file was not written for."""
    assert scenario.contactor is not None
    source = scenario.components[owner].source
    is_usual = source.text == _USUAL_MODELS.get(owner, owner)
    is_own = scenario.components[owner].place.source == shown_path(scenario.contactor.file)
    return not (is_usual or is_own)
