"""Electromagnets that look their characteristic up in one-turn tables.

Look-up is bilinear. Positions beyond the table take its edge, since the anchor presses into
the core by nearly the residual gap. Beyond the last ampere-turns the last cell is extended.
"""

from collections.abc import Sequence
from typing import ClassVar

from .._core.functions import blend, clip, locate
from .._core.variables import Input, Local, Matrix, Vector
from .electromagnet import ElectromagnetCircuit, FluxMagnet, Magnet, OperatingPoint
from .magnet_table import MagnetTable, refined, tabulate


class TabulatedMagnet(Magnet):
    """The tables of flux and force, as a base for the magnets that look them up."""

    table_positions = Vector("m", "anchor position of each row")
    table_ampere_turns = Vector("A", "ampere-turns of each column")
    table_flux = Matrix("Wb", "flux through one turn")
    table_force = Matrix("N", "force on the anchor")

    # A build sets this to the field table of the contactor file.
    given_table: ClassVar[MagnetTable | None] = None

    def characteristic(self) -> MagnetTable:
        """Override this to use your own table. It runs at build time, in plain Python."""
        return self.given_table or tabulate(ElectromagnetCircuit())

    def load_tables(self) -> None:
        table = refined(self.characteristic())
        self.table_positions, self.table_ampere_turns = table.positions, table.ampere_turns
        self.table_flux, self.table_force = table.flux, table.force

    def row_at(self, position: float) -> tuple[int, float]:
        row, share = locate(self.table_positions, position)
        return row, clip(share, 0.0, 1.0)

    def point_in_cell(self, row: int, down: float, column: int, across: float) -> OperatingPoint:
        low, high = self.table_ampere_turns[column], self.table_ampere_turns[column + 1]
        flux_low, flux_high = _cell_edges(self.table_flux, row, down, column)
        force_low, force_high = _cell_edges(self.table_force, row, down, column)
        return OperatingPoint(
            ampere_turns=blend(low, high, across),
            force=blend(force_low, force_high, across),
            permeance=(flux_high - flux_low) / (high - low),
        )


def _between_rows(table: Sequence[Sequence[float]], row: int, down: float, column: int) -> float:
    return blend(table[row][column], table[row + 1][column], down)


def _cell_edges(
    table: Sequence[Sequence[float]], row: int, down: float, column: int
) -> tuple[float, float]:
    return _between_rows(table, row, down, column), _between_rows(table, row, down, column + 1)


class Electromagnet(TabulatedMagnet, FluxMagnet):
    """The electromagnet from tables, by default those of the stand-in circuit."""

    _row = Local(0, "", "the row of the last step, which is tried before any search")
    _column = Local(0, "", "the column of the last step, likewise")

    def cell_at(self, position: float, flux: float) -> tuple[int, float, int]:
        row, column = self._row, self._column
        above, below = self.table_positions[row], self.table_positions[row + 1]
        if above <= position < below:
            down = (position - above) / (below - above)
        else:
            row, down = self.row_at(position)
        low, high = _cell_edges(self.table_flux, row, down, column)
        if low <= flux < high:
            return row, down, column
        column, beyond = 0, len(self.table_ampere_turns) - 1
        while beyond > column + 1:
            middle = (column + beyond) >> 1
            if _between_rows(self.table_flux, row, down, middle) <= flux:
                column = middle
            else:
                beyond = middle
        return row, down, column

    def operating_point(self, position: float, flux: float) -> OperatingPoint:
        row, down, column = self.cell_at(position, flux)
        return self.point_at_flux(row, down, column, flux)

    def point_at_flux(self, row: int, down: float, column: int, flux: float) -> OperatingPoint:
        low, high = _cell_edges(self.table_flux, row, down, column)
        return self.point_in_cell(row, down, column, (flux - low) / (high - low))

    def first_point(self, position: float, flux: float) -> OperatingPoint:
        row, down, column = self.cell_at(position, flux)
        self._row, self._column = row, column
        return self.point_at_flux(row, down, column, flux)


class ElectromagnetInductance(TabulatedMagnet):
    """The tables as a static map from current and position to inductance and force."""

    current = Input(0.0, "A", "coil current")

    def outputs(self) -> None:
        row, down = self.row_at(self.anchor_position)
        column, across = locate(self.table_ampere_turns, self.turns * abs(self.current))
        point = self.point_in_cell(row, down, column, across)
        low, high = _cell_edges(self.table_flux, row, down, column)
        self.force = point.force
        self.inductance = self.secant_inductance(blend(low, high, across), point)
