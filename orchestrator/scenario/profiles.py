"""A scenario's `inputs`, as one profile for each variable that they drive."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from contactor_hil.fmus.errors import BadInputError, Problems, located

from ..captures.capture import Capture
from ..captures.channel_map import Mapped, converted, map_channels, named_channels
from ..files.cells import Numbers
from ..files.quantities import check_value, signed_seconds
from ..files.table import refuse_text_columns
from .scenario import Inputs
from .system import Signal, System
from .wiring import Drivers

MOST_SAMPLES = 50_000_000


@dataclass(frozen=True)
class Profile:
    """The samples that drive one signal. Their times are in steps, and need not be whole."""

    signal: Signal
    ticks: Numbers
    values: Numbers

    @property
    def interpolated(self) -> bool:
        return self.signal.variable.type == "real"

    def first_value(self) -> float:
        row = max(int(np.searchsorted(self.ticks, 0.0, side="right")) - 1, 0)
        if self.interpolated:
            return float(np.interp(0.0, self.ticks[row : row + 2], self.values[row : row + 2]))
        return float(self.values[row])


def resolve_profiles(
    inputs: Inputs, system: System, drivers: Drivers, step: Fraction
) -> list[Profile]:
    capture = inputs.capture
    problems, shift = Problems(), 0.0
    if inputs.shift:
        with located(inputs.shift.place, "shift"):
            shift = signed_seconds(inputs.shift.value)
    found = (
        _mapped(inputs, capture, system, problems)
        if inputs.formulas
        else _named(capture, system, problems)
    )
    if sum(len(entry.values) for entry in found) > MOST_SAMPLES:
        raise BadInputError(f"`inputs` can drive {MOST_SAMPLES:,} samples at most", capture.place())
    ticks = {id(entry.channel.time): entry.channel.time for entry in found}
    ticks = {key: _ticks(time + shift, step) for key, time in ticks.items()}
    profiles = []
    for entry in found:
        with problems.collect(capture.place()):
            signal = system.numeric_signal(entry.name)
            drivers.claim(signal, "the input table", capture.place())
            own, values = ticks[id(entry.channel.time)], entry.values
            if inputs.bridges_gaps and not (gaps := np.isnan(values)).all():
                own, values = own[~gaps], values[~gaps]
            else:
                capture.refuse_gaps(entry.channel)
            _check_values(values, signal, None if inputs.bridges_gaps else capture)
            profiles.append(Profile(signal, own, values))
    problems.raise_any()
    return profiles


def _mapped(inputs: Inputs, capture: Capture, system: System, problems: Problems) -> list[Mapped]:
    variables = {}
    for name, formula in inputs.formulas.items():
        with problems.collect(formula.place):
            variables[name] = system.numeric_signal(name).variable
    problems.raise_any()
    return map_channels(capture, inputs.formulas, variables)


def _named(capture: Capture, system: System, problems: Problems) -> list[Mapped]:
    if capture.table:
        refuse_text_columns(capture.table.shape, capture.file)
    if not any("." in channel.name for channel in capture.channels) and capture.layout != "table":
        example = f"{{file: ..., map: {{ecc.supply_level: {capture.channels[0].name} * 0.1}}}}"
        raise BadInputError(
            f"its channels need a map to variables: `inputs: {example}`", capture.place()
        )
    found = []
    for name, channel in named_channels(capture, system.signals):
        with problems.collect(capture.place()):
            found.append(
                Mapped(name, channel, converted(channel, system.numeric_signal(name).variable))
            )
    return found


def _ticks(time: Numbers, step: Fraction) -> Numbers:
    ticks = np.clip(time, -1e100, 1e100) * float(1 / step)
    # A row meant to fall on a step must not miss it by rounding.
    whole = np.rint(ticks)
    return np.asarray(np.where(np.abs(ticks - whole) < 1e-6, whole, ticks))


def _check_values(values: Numbers, signal: Signal, capture: Capture | None) -> None:
    suspects = [np.argmin(values), np.argmax(values)]
    if signal.variable.type != "real":
        suspects += list(np.unique(values, return_index=True)[1])
    for row in sorted(map(int, suspects)):
        with located(capture.place(row) if capture else None, signal.name):
            if np.isinf(values[row]):
                raise BadInputError("the value is too large once it is scaled")
            check_value(float(values[row]), signal.variable, f"{values[row]:g}")
