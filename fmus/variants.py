"""Derives the model class for one build, with its table, integrator and frozen parameters."""

from typing import Any

from contactor_hil.models import Model
from contactor_hil.models._core.inspection import state_slots_of

from .errors import BadInputError
from .translator.bodies import find_bodies
from .translator.program import translate


def derived(model: type[Model], members: dict[str, Any], **keywords: Any) -> type[Model]:
    identity = {"__module__": model.__module__, "__doc__": model.__doc__}
    try:
        return type(model.__name__, (model,), {**identity, **members}, **keywords)
    except TypeError as error:
        raise BadInputError(str(error)) from None


def with_integrator(model: type[Model], integrator: str) -> type[Model]:
    if not state_slots_of(model):
        raise BadInputError(f"{model.__name__} has no states, so it takes no integrator")
    bodies = find_bodies(translate(model)) if integrator == "symplectic-euler" else {}
    return derived(model, {}, integrator=integrator, bodies=bodies)
