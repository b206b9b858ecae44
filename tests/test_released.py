"""What has been released keeps working. Add to `released/`, but never edit what is there."""

import inspect
import json
from pathlib import Path

from pytest import approx

import contactor_hil
from contactor_hil import load_result, models, run

RELEASED = Path(__file__).parent / "released"


def public_names():
    """Each public name, with its arguments or its FMU's variables."""
    owners = {"": contactor_hil, "models.": models}
    found = {
        prefix + n: getattr(owner, n) for prefix, owner in owners.items() for n in owner.__all__
    }
    for holder in ("Simulation", "Result"):
        members = vars(found[holder]).items()
        found.update({f"{holder}.{n}": member for n, member in members if not n.startswith("_")})
    found["Simulation"] = found["Simulation"].__init__
    names = {
        name: list(inspect.signature(member).parameters) if inspect.isfunction(member) else []
        for name, member in found.items()
    }
    for model in contactor_hil.shipped()["models"]:
        names[f"{model}.fmu"] = list(contactor_hil.inspect(model)["variables"])
    return names


def test_no_name_argument_or_variable_is_gone():
    present = public_names()
    for name, parts in json.loads((RELEASED / "names.json").read_text()).items():
        assert set(parts) <= set(present[name]), name


def test_a_stored_scenario_gives_its_stored_results():
    stored, fresh = load_result(RELEASED / "results"), run(RELEASED / "scenario.yaml")
    assert stored.passed and fresh.passed
    assert stored.summary.keys() <= fresh.summary.keys()
    for name, value in stored.metrics.items():
        assert fresh.metrics[name] == approx(value, rel=1e-6), name
    for name, values in stored.signals.items():
        assert fresh.signals[name] == approx(values, rel=1e-6, abs=1e-9), name
