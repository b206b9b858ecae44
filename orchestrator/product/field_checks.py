"""Checks that a magnet's table is plausible, and fine enough."""

from collections.abc import Iterator

import numpy as np

from contactor_hil.fmus.errors import BadInputError
from contactor_hil.models import MagnetTable
from contactor_hil.models._contactor.magnet_table import refined

from ..files.cells import Numbers

# The work of the force over the change of co-energy.
_PLAUSIBLE_WORK, _POSSIBLE_WORK = (0.85, 1.18), (1 / 3, 3.0)
# Of the closed force: what the next position must keep, and the first current may reach.
_LEAST_KEPT, _MOST_AT_FIRST_CURRENT = 0.4, 0.05
_HOLDING_SHARE, _WIDEST_CURRENT_STEP = 0.15, 2.05
# Of the highest force at a current. A mesh's error can turn a smaller one round.
_FORCE_NOISE = 1e-4


def work_and_coenergy(table: MagnetTable) -> tuple[Numbers, Numbers, Numbers]:
    """Returns the ampere-turns, and at each the work over the stroke and the co-energy freed."""
    fine = refined(table)
    positions, ampere_turns, flux, force = (np.array(part) for part in fine)
    work = (np.diff(positions)[:, None] * (force[1:] + force[:-1]) / 2).sum(axis=0)
    difference = flux[0] - flux[-1]
    freed = np.cumsum(np.diff(ampere_turns) * (difference[1:] + difference[:-1]) / 2)
    return ampere_turns[1:], work[1:], freed


def warnings_on(table: MagnetTable) -> Iterator[str]:
    """Yields warnings about the table, and refuses a force that cannot belong to the flux."""
    try:
        ampere_turns, work, freed = work_and_coenergy(table)
    except ValueError as error:
        raise BadInputError(f"between its breakpoints, {error}") from None
    reversal = list(_reversal(table))
    coarse = list(_too_coarse(table))
    ratios = (work / np.where(freed > 0, freed, np.nan))[ampere_turns >= table.ampere_turns[2]]
    worst = float(ratios[np.abs(np.log(np.abs(ratios) + 1e-300)).argmax()])
    said = "The force's work over the stroke is {:.3g} times the change of co-energy"
    if (
        not _POSSIBLE_WORK[0]
        < (usual := float(np.median(ratios)))
        < _POSSIBLE_WORK[1] * (3 if coarse else 1)
    ):
        raise BadInputError(
            f"{said.format(usual)}, so force and flux do not belong together. Check `units` and "
            "`turns`, and that the right column is read: a flux linkage is that of all turns, "
            "and `inductance: NAME` takes the inductance instead"
            + "".join(f". {text.rstrip('.')}" for text in reversal)
        )
    yield from reversal
    if not _PLAUSIBLE_WORK[0] < worst < _PLAUSIBLE_WORK[1]:
        yield f"{said.format(worst)} at some currents, where it should be equal."
    yield from coarse
    if table.positions[0] > 0:
        yield (
            f"The table starts {1e3 * table.positions[0]:g} mm from closed, so it has no hold "
            "force."
        )


def _reversal(table: MagnetTable) -> Iterator[str]:
    force = np.array(table.force)
    if len(pushing := np.argwhere(force < -_FORCE_NOISE * np.abs(force).max(axis=0))):
        first, last = (1e3 * table.positions[row] for row in pushing[[0, -1], 0])
        where = f"at {first:.3g}" if first == last else f"from {first:.3g} to {last:.3g}"
        yield (
            f"The force changes sign: it pushes the magnet open at {len(pushing)} point(s), "
            f"{where} mm from closed. Check its sign there, and `closed_at`."
        )


def _too_coarse(table: MagnetTable) -> Iterator[str]:
    force, ampere_turns = np.array(table.force), np.array(table.ampere_turns)
    closed = force[0]
    if 0 <= force[1, 1] < _LEAST_KEPT * closed[1]:
        yield (
            f"The table is too coarse near the closed position: the force falls to "
            f"{force[1, 1] / closed[1]:.0%} within its first "
            f"{1e3 * (table.positions[1] - table.positions[0]):.3g} mm. Add positions there."
        )
    holding = np.flatnonzero(closed[1:-1] < _HOLDING_SHARE * closed.max()) + 1
    leaps = ampere_turns[holding + 1] > _WIDEST_CURRENT_STEP * ampere_turns[holding]
    is_felt = closed[holding + 1] > _MOST_AT_FIRST_CURRENT * closed.max()
    if closed[1] > _MOST_AT_FIRST_CURRENT * closed.max() or (leaps & is_felt).any():
        yield (
            "The table is too coarse at low current, where the contactor holds and lets go, so "
            "hold force and opening time may be far off. Space currents geometrically, from one "
            f"that gives under {_MOST_AT_FIRST_CURRENT:.0%} of the highest force."
        )
