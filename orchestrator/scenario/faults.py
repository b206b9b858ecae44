"""The faults that any input can be given."""

from contactor_hil.fmus.variables import FmuVariable

# In the order of `FaultSettings` in faults.h, which has the same limits.
INPUT_FAULTS = {
    "offset": "added to the value",
    "gain": "multiplies the value",
    "noise": "standard deviation of white noise",
    "seed": "chooses the noise or the bounce",
    "quantisation": "the value is rounded to multiples of this",
    "freeze": "the input keeps its last value",
    "delay": "the value arrives this much later",
    "bounce": "each edge chatters for this long",
}
MOST_INPUTS = 10_000
MOST_DELAYS = 8
_DELAY_SAMPLES = 1 << 15
_BY_TYPE = {
    "real": INPUT_FAULTS.keys() - {"bounce"},
    "integer": {"freeze", "delay"},
    "boolean": {"freeze", "delay", "bounce", "seed"},
}


def faults_for(target: FmuVariable) -> list[str]:
    return [kind for kind in INPUT_FAULTS if kind in _BY_TYPE[target.type]]


def fault_variable(target: FmuVariable, kind: str, step: float) -> FmuVariable:
    """Describe one fault of an input as a variable. `step` is that of the input's component."""
    unit, lowest, highest = {
        "offset": (target.unit, None, None),
        "gain": ("1", None, None),
        "seed": ("", 0.0, None),
        "freeze": ("", None, None),
        "delay": ("s", 0.0, (_DELAY_SAMPLES - 1) * step),
        "bounce": ("s", 0.0, None),
    }.get(kind, (target.unit, 0.0, None))
    return FmuVariable(
        name=f"{target.name}.{kind}",
        reference=0,
        type="boolean" if kind == "freeze" else "integer" if kind == "seed" else "real",
        storage="Int32" if kind == "seed" else "Float64",
        causality="parameter",
        variability="tunable",
        description=INPUT_FAULTS[kind],
        start=float(kind == "gain"),
        unit=unit,
        defined_unit=target.defined_unit if unit == target.unit else None,
        is_difference=True,
        min=lowest,
        max=highest,
    )
