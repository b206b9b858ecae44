"""Runs a scenario again beside a run with shorter steps, for `--check-step`."""

from collections.abc import Callable
from dataclasses import replace

from contactor_hil.fmus.errors import BadInputError, Place

from ..checks.step_error import REFINEMENT, Deviations, StepCheck
from ..files.document import Text
from ..files.quantities import MOST_TICKS
from ..master.failures import InvalidRunError
from ..master.streams import Rows, Stream
from ..scenario.experiment import Experiment, require_stop, resolve, to_its_stop
from .runner import Keeping, Runner

_PLACE = Place("--check-step")
_VALUES_AT_ONCE = 1 << 19


def step_checker(
    experiment: Experiment, on_progress: Callable[[int], None] | None = None
) -> Callable[[], StepCheck]:
    """Return the function that makes the check. What cannot be checked is refused at once."""
    if experiment.is_realtime or experiment.bench:
        raise BadInputError("a run in real time or on a bench cannot be repeated finer", _PLACE)
    actions = (action for event in experiment.events for action in event.actions)
    for signal, value in (*experiment.faults, *actions):
        if (
            value
            and signal.name.endswith(".noise")
            and signal.name not in experiment.system.signals
        ):
            raise BadInputError(f"{signal.name} differs at each step, so leave it out", _PLACE)
    # What a verdict rests on need not be recorded, so every output counts.
    outputs = (s for s in experiment.system.signals.values() if s.variable.causality == "output")
    expected = filter(None, (expectation.signal for expectation in experiment.expectations))
    found = {signal.slot: signal for signal in (*outputs, *expected, *experiment.recorded)}
    signals = [signal for signal in found.values() if signal.variable.type == "real"]
    if all(signal.variable.is_given for signal in signals):
        raise BadInputError("the system has no real output to judge the step by", _PLACE)
    stop, finer = require_stop(experiment), _refined(experiment)

    def check() -> StepCheck:
        deviations = Deviations(signals, experiment.connections)
        rows: tuple[list[Rows], list[Rows]] = ([], [])

        def runner(of: Experiment, kept: list[Rows]) -> Runner:
            stream = Stream(signals, 1, lambda new: kept.append(new.copy()))
            quiet = replace(
                of,
                recorded=[],
                record_every=MOST_TICKS,
                requirements=[],
                measures=[],
                expectations=[],
            )
            return Runner(to_its_stop(quiet), Keeping(streams=[stream]))

        piece = max(_VALUES_AT_ONCE // len(signals), 100)
        with runner(experiment, rows[0]) as coarse, runner(finer, rows[1]) as fine:
            for tick in (*range(piece, stop, piece), stop):
                try:
                    for one, end in ((coarse, tick), (fine, REFINEMENT * tick)):
                        one.advance_to(end)
                        if tick == stop:
                            one.run.finish()
                except InvalidRunError as error:
                    raise InvalidRunError(f"the step cannot be checked: {error}") from None
                deviations.add(*rows, is_last=tick == stop)
                for kept in rows:
                    kept.clear()
                if on_progress:
                    on_progress(tick)
        return deviations.result(float(experiment.step), experiment.step_tolerance)

    return check


def _refined(experiment: Experiment) -> Experiment:
    """Return the experiment with every step shortened, those of single components too."""

    def shortened(seconds: float) -> Text:
        return Text(repr(seconds / REFINEMENT), _PLACE)

    stop = Text(repr(experiment.time(require_stop(experiment))), _PLACE)
    scenario = experiment.scenario.with_options(
        {"step": shortened(float(experiment.step)), "stop": stop}
    )
    for component in experiment.system.components:
        options = dict(scenario.components[component.name].options)
        own = {"step": experiment.time(component.period), "solver_step": component.solver_step}
        options |= {key: shortened(value) for key, value in own.items() if key in options}
        scenario = scenario.with_component(component.name, options=options)
    return resolve(scenario, experiment.built)
