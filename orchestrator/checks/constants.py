"""Finds the signals that could not move in a run, so that a check on them could not fail by it."""

from collections.abc import Sequence

from ..master.run import Observations
from ..scenario.experiment import Experiment
from ..scenario.scenario import SOCKET
from ..scenario.system import Signal


class Constants:
    """Knows which parameters and inputs nothing has changed, and which channels nothing drives."""

    def __init__(self, experiment: Experiment, observed: Observations) -> None:
        self._drivers = experiment.drivers
        firings = zip(experiment.events, observed.first_firings, strict=False)
        fired = (event for event, tick in firings if tick is not None)
        self._changed = observed.scheduled | {s.slot for event in fired for s, _ in event.actions}
        unwired = experiment.bench.unwired_channels() if experiment.bench else ()
        self._undriven = {f"{SOCKET}.{c.name}" for c in unwired if not c.is_output}

    def reason_for(self, signals: Sequence[Signal]) -> str | None:
        """Why these signals are all constant, or None if one of them is not."""
        reasons = [self._reason(signal) for signal in signals]
        if not all(reasons):
            return None
        return ", and ".join(dict.fromkeys(filter(None, reasons))) or "it reads no signal"

    def _reason(self, signal: Signal) -> str | None:
        name, variable = signal.name, signal.variable
        if name in self._undriven:
            return f"nothing drives {name}, as the virtual card has no such pin"
        if signal in self._drivers or signal.slot in self._changed:
            return None
        if variable.is_given:
            kind = "an input" if variable.causality == "input" else "a parameter"
            return f"{name} is {kind} that nothing changed during the run"
        return f"{name} is a constant" if variable.variability in ("constant", "fixed") else None
