"""Starts a dip of the supply at a chosen point on its wave."""

import math

from contactor_hil.fmus.errors import BadInputError, located

from ..files.quantities import Value, radians
from ..product.metrics import HOLDING
from ..simulation.runner import Runner, Time


def start_dip(runner: Runner, level: Value, duration: Time, angle: Value | None) -> int:
    """Schedules a dip without waiting for it, and gives the tick at which it ends."""
    changes = runner.changes(runner.experiment.role("supply_level").name, level, duration=duration)
    if not runner.get(HOLDING):
        raise runner.run.invalidate(
            f"a precondition was not met: a dip was to start at {runner.time:.9g} s, but the "
            "contactor was not holding"
        )
    wave = _wave_ticks(runner, angle) if angle is not None else (0.0, 0.0)
    return runner.run.schedule(changes, *wave) + changes[-1].delay


def _wave_ticks(runner: Runner, angle: Value) -> tuple[float, float]:
    """A tick at which the supply has this angle, and the supply's period in ticks."""
    with located(None, "angle"):
        if abs(wanted := radians(str(angle))) > math.tau:
            raise BadInputError(f"{angle} is more than a turn. For degrees, write `90 deg`")
    if not (frequency := runner.read_role("supply_frequency")):
        return 0.0, 0.0
    period = 1 / (frequency * float(runner.experiment.step))
    turned, tick = runner.read_role("supply_angle"), None
    # A loop that runs in real time may step between the two reads.
    while tick != runner.run.tick:
        tick, turned = runner.run.tick, runner.read_role("supply_angle")
    return tick + (wanted - turned - runner.read_role("supply_phase")) / math.tau * period, period
