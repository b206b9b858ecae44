"""The steps that several procedures share."""

from ...product.metrics import HOLDING
from ...scenario.observation import Expectation
from ...simulation.runner import Runner
from ...testing.checking import expect_until
from ...testing.contactor import Contactor

Measures = dict[str, float]
# Long enough for a late drop-out or a rebound to show.
AFTERMATH = 0.2


def prepare_command(contactor: Contactor, runner: Runner) -> str:
    """Return the name of the command signal. Under PLC control, switch the supply on first."""
    name = runner.experiment.role("command").name
    if name != runner.experiment.role("supply_on").name:
        contactor.power_on()
        contacts_stay(runner, False, runner.tick_after(AFTERMATH), "it must wait for the PLC")
    return name


def contacts_stay(runner: Runner, closed: bool, end: int, note: str) -> None:
    contacts = runner.experiment.role("contacts")
    expected = Expectation(contacts.name, contacts, "", float(closed), float(closed))
    expect_until(runner, expected, end, note)


def opens_for_good(contactor: Contactor, within: float) -> None:
    contactor.wait_until_open(within)
    contactor.expect("reclosings", max=0, during=AFTERMATH, note="it must stay open")


def comes_to_hold(contactor: Contactor, within: float) -> None:
    contactor.wait_until_holding(within)
    contactor.expect(HOLDING, min=True, during=AFTERMATH, note="it must keep holding")
