"""The tests that suites and sweeps are made of. They use the contactor as a pytest test would."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from contactor_hil.fmus.variables import FmuVariable

from ..master.run import Change
from ..product.metrics import HOLDING
from ..scenario.observation import Expectation
from ..simulation.runner import Runner
from ..testing.checking import expect_until
from ..testing.contactor import Contactor
from ..testing.dips import start_dip

Measures = dict[str, float]

CRITERIA = {
    "operates": "it closes, holds without a break, opens and stays open",
    "stays-open": "it does not close",
    "rides-through": "the contacts stay closed",
    "recovers": "it rides through, or drops out once and closes again",
    "drops-out": "it opens while the supply is low, stays open, and closes again afterwards",
    "switches-once": "it closes once on the way up, and opens once on the way down",
    "ends-closed": "it holds once the command stays on",
    "ends-open": "it is open once the command stays off",
    "follows": "it closes and opens in every cycle, and never in between",
}
# Long enough for a late drop-out or a rebound to show.
_AFTERMATH = 0.2
_LONGEST = 1e5
_MOST_REPEATS = 1000


@dataclass(frozen=True)
class Procedure:
    """A test that a case can name. `run` gets a contactor, its runner and the settings."""

    run: Callable[..., Measures | None]
    settings: dict[str, FmuVariable]
    # What it measures besides the metrics, with units.
    measures: dict[str, str]


def _command(contactor: Contactor, runner: Runner) -> str:
    """Return the name of the command signal. Under PLC control, switch the supply on first."""
    name = runner.experiment.role("command").name
    if name != runner.experiment.role("supply_on").name:
        contactor.power_on()
        _contacts_stay(runner, False, runner.tick_after(_AFTERMATH), "it must wait for the PLC")
    return name


def _contacts_stay(runner: Runner, closed: bool, end: int, note: str) -> None:
    contacts = runner.experiment.role("contacts")
    expected = Expectation(contacts.name, contacts, "", float(closed), float(closed))
    expect_until(runner, expected, end, note)


def _opens_for_good(contactor: Contactor, within: float) -> None:
    contactor.wait_until_open(within)
    contactor.expect("reclosings", max=0, during=_AFTERMATH, note="it must stay open")


def operate(
    contactor: Contactor, runner: Runner, criterion: str, hold: float, within: float
) -> None:
    command = _command(contactor, runner)
    contactor.set(command, True)
    if criterion == "stays-open":
        _contacts_stay(runner, False, runner.tick_after(within), "it must not close")
        return
    contactor.wait_until_holding(within)
    contactor.expect(HOLDING, min=True, during=hold, note="it must stay in its hold phase")
    contactor.expect("unintended_openings", max=0, note="it must close at the first attempt")
    contactor.set(command, False)
    _opens_for_good(contactor, within)


def dip(
    contactor: Contactor,
    runner: Runner,
    criterion: str,
    level: float,
    duration: float,
    angle: float,
    count: int,
    pause: float,
    within: float,
) -> Measures:
    command = _command(contactor, runner)
    contactor.set(command, True)
    contactor.advance(within, until=HOLDING)
    first = contactor.metrics["unintended_openings"] or 0
    openings = first
    for number in range(count):
        end = start_dip(runner, level, duration, angle)
        settled = end + runner.ticks(_AFTERMATH)
        if criterion == "rides-through":
            _contacts_stay(runner, True, settled, "it must ride through")
        elif criterion == "drops-out":
            contactor.wait_until_open(runner.experiment.time(max(end - runner.run.tick, 0)))
            _contacts_stay(runner, False, end, "it must stay open while the supply is low")
        runner.advance_to(settled)
        contactor.wait_until(HOLDING, within, note="it must be holding again")
        rest = runner.experiment.time(end) + pause - contactor.time
        stays = max(rest if number + 1 < count else 0, _AFTERMATH / 2)
        contactor.expect(HOLDING, min=True, during=stays, note="it must keep holding")
        allowed = openings + (criterion != "rides-through")
        contactor.expect("unintended_openings", max=allowed, note="it must not chatter")
        openings = contactor.metrics["unintended_openings"] or 0
    contactor.set(command, False)
    _opens_for_good(contactor, within)
    return {"drop_outs": openings - first}


def ramp(
    contactor: Contactor, runner: Runner, criterion: str, duration: float, within: float
) -> Measures:
    top, run = runner.read_role("supply_voltage"), runner.run
    level = runner.experiment.role("supply_level").name
    contactor.set(level, 0)
    contactor.set(_command(contactor, runner), True)
    length = runner.ticks(duration, "duration", 1)

    def share_done(start: int, time: float) -> float:
        return min((time / float(runner.experiment.step) - start) / length, 1.0)

    start = run.schedule(runner.changes(level, 1, over=duration))
    pick_up = top * share_done(start, contactor.wait_until_closed(duration + within))
    runner.advance_to(start + length)
    contactor.wait_until_holding(within)
    contactor.expect("unintended_openings", max=0, note="it must not chatter on the way up")
    start = run.schedule(runner.changes(level, 0, over=duration))
    drop_out = top * (1 - share_done(start, contactor.wait_until_open(duration + within)))
    end = max(start + length, runner.tick_after(_AFTERMATH))
    _contacts_stay(runner, False, end, "it must not chatter on the way down")
    return {
        "pick_up_voltage": pick_up,
        "drop_out_voltage": drop_out,
        "hysteresis": pick_up - drop_out,
    }


def _switch(
    contactor: Contactor, runner: Runner, on_time: float, off_time: float, count: int
) -> int:
    """Schedule the command's cycles, and return the tick at which the last one ends."""
    command = runner.experiment.system.signal(_command(contactor, runner))
    on, off = (runner.ticks(time, "on_time and off_time", 1) for time in (on_time, off_time))
    edges = ((k * (on + off) + delay, not delay) for k in range(count) for delay in (0, on))
    changes = [Change(delay, command, float(level)) for delay, level in edges]
    return runner.run.schedule(changes) + count * (on + off)


def chatter(
    contactor: Contactor,
    runner: Runner,
    criterion: str,
    on_time: float,
    off_time: float,
    count: int,
    within: float,
) -> None:
    runner.advance_to(_switch(contactor, runner, on_time, off_time, count))
    if criterion == "ends-closed":
        contactor.set(runner.experiment.role("command").name, True)
        contactor.advance(_AFTERMATH)
        contactor.wait_until_holding(within)
        contactor.expect(HOLDING, min=True, during=_AFTERMATH, note="it must keep holding")
    else:
        contactor.advance(_AFTERMATH)
        contactor.wait_until_open(within)
        _contacts_stay(runner, False, runner.tick_after(_AFTERMATH), "it must stay open")


def cycle(
    contactor: Contactor,
    runner: Runner,
    criterion: str,
    on_time: float,
    off_time: float,
    count: int,
) -> None:
    runner.advance_to(_switch(contactor, runner, on_time, off_time, count))
    contactor.expect("closing_time", max=on_time, note="it must close in every cycle")
    contactor.expect("opening_time", max=off_time, note="it must open in every cycle")
    contactor.expect("unintended_openings", max=0)
    contactor.expect("reclosings", max=0)


def _number(start: float, unit: str, low: float | None, high: float | None) -> dict[str, Any]:
    kind = "real" if unit else "integer"
    return {"type": kind, "start": start, "unit": unit, "min": low, "max": high}


def _time(start: float, least: float = 1e-6) -> dict[str, Any]:
    return _number(start, "s", least, _LONGEST)


def _procedure(
    run: Callable[..., Measures | None],
    criteria: tuple[str, ...],
    measures: dict[str, str] | None = None,
    **settings: dict[str, Any],
) -> Procedure:
    items = {name: number for number, name in enumerate(criteria)}
    declared: dict[str, Any] = {
        "criterion": {"type": "integer", "start": 0.0, "items": items},
        **settings,
    }
    common: dict[str, Any] = {
        "reference": 0,
        "storage": "Float64",
        "causality": "parameter",
        "variability": "fixed",
    }
    variables = {name: FmuVariable(name, **common, **about) for name, about in declared.items()}
    return Procedure(run, variables, measures or {})


_WITHIN = _time(2.0)
PROCEDURES = {
    "operate": _procedure(operate, ("operates", "stays-open"), hold=_time(0.2, 0), within=_WITHIN),
    "dip": _procedure(
        dip,
        ("rides-through", "recovers", "drops-out"),
        {"drop_outs": "1"},
        level=_number(0.0, "1", 0, 10),
        duration=_time(0.02),
        angle=_number(0.0, "rad", -math.tau, math.tau),
        count=_number(1.0, "", 1, _MOST_REPEATS),
        pause=_time(1.0, 0),
        within=_WITHIN,
    ),
    "ramp": _procedure(
        ramp,
        ("switches-once",),
        dict.fromkeys(("pick_up_voltage", "drop_out_voltage", "hysteresis"), "V"),
        duration=_time(10.0),
        within=_WITHIN,
    ),
    "chatter": _procedure(
        chatter,
        ("ends-closed", "ends-open"),
        on_time=_time(0.02),
        off_time=_time(0.02),
        count=_number(10.0, "", 1, _MOST_REPEATS),
        within=_WITHIN,
    ),
    "cycle": _procedure(
        cycle,
        ("follows",),
        on_time=_time(0.3),
        off_time=_time(0.3),
        count=_number(10.0, "", 1, _MOST_REPEATS),
    ),
}
