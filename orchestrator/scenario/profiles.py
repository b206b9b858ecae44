"""A scenario's input table, as one profile for each variable that it drives."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place, Problems, located

from .csv_table import CsvTable, read_csv, split_unit
from .quantities import check_value, conversion
from .system import Signal, System
from .wiring import Drivers


@dataclass(frozen=True)
class Profile:
    signal: Signal
    ticks: NDArray[np.float64]
    values: NDArray[np.float64]

    @property
    def interpolated(self) -> bool:
        return self.signal.variable.type == "real"

    def first_value(self) -> float:
        row = max(int(np.searchsorted(self.ticks, 0.0, side="right")) - 1, 0)
        if self.interpolated:
            return float(np.interp(0.0, self.ticks[row : row + 2], self.values[row : row + 2]))
        return float(self.values[row])


def resolve_profiles(file: Path, system: System, drivers: Drivers, step: Fraction) -> list[Profile]:
    table = read_csv(file)
    header = Place(table.file, table.header_line)
    with located(header):
        ticks = _ticks(table, step)
    by_lower_case = {name.lower(): name for name in system.signals}
    problems, profiles = Problems(), []
    for column, heading in enumerate(table.headings):
        if column != table.time_column:
            with problems.collect(header):
                name, unit = (heading, "") if heading in system.signals else split_unit(heading)
                if name not in system.signals:
                    name = by_lower_case.get(name.lower(), name)
                signal = system.numeric_signal(name)
                drivers.claim(signal, "the input table", header)
                profiles.append(Profile(signal, ticks, _values(table, column, unit, signal)))
    problems.raise_any()
    return profiles


def _ticks(table: CsvTable, step: Fraction) -> NDArray[np.float64]:
    heading = table.headings[table.time_column]
    gain, _ = conversion(split_unit(heading)[1] or "s", "s", units.parse("s"), heading)
    times = np.asarray(table.columns[table.time_column])
    if (falls := np.flatnonzero(np.diff(times) < 0)).size:
        row = int(falls[0]) + 1
        raise BadInputError(
            f"time goes back, from {times[row - 1]:g} to {times[row]:g}", table.place(row)
        )
    ticks = np.clip(times, -1e100, 1e100) * float(gain / step)
    # A row meant to fall on a step must not miss it by rounding.
    whole = np.rint(ticks)
    return np.asarray(np.where(np.abs(ticks - whole) < 1e-6, whole, ticks))


def _values(table: CsvTable, column: int, unit: str, signal: Signal) -> NDArray[np.float64]:
    variable = signal.variable
    written = values = np.asarray(table.columns[column])
    if unit not in ("", "-", variable.unit):
        gain, offset = conversion(unit, variable.unit, variable.measure(), table.headings[column])
        values = float(gain) * written + (0.0 if variable.is_difference else float(offset))
    suspects = [np.argmin(values), np.argmax(values)]
    if variable.type != "real":
        suspects += list(np.unique(values, return_index=True)[1])
    for row in sorted(map(int, suspects)):
        with located(table.place(row), signal.name):
            check_value(float(values[row]), variable, f"{written[row]:g}")
    return values
