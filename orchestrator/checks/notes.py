"""What a reader of the results should know, beyond the verdict."""

from collections.abc import Collection, Iterator, Mapping

from contactor_hil.fmus.description import Fmu, metadata_warning

from ..files.formatting import formatted
from ..master.layout import Extremes
from ..master.messages import Observations
from ..product.metrics import METRICS
from ..product.ratings import LIMITED_METRICS
from ..scenario.experiment import Experiment
from ..scenario.firmware_tools import notes_on_tools
from ..scenario.scenario import Scenario
from ..scenario.solvers import EULER_WARNING, takes_euler_steps
from ..scenario.wiring import algebraic_loop

_MOST_NAMED = 5


def notes_on(experiment: Experiment, observed: Observations, failure: str | None) -> Iterator[str]:
    yield from experiment.scenario.notes
    yield from notes_on_tools(experiment.scenario)
    if inputs := experiment.scenario.inputs:
        yield from (f"{inputs.capture.file}: {note}" for note in inputs.capture.notes)
    yield from _on_metrics(experiment)
    yield from _on_components(experiment)
    extremes = {s.name: e for s, e in zip(experiment.bounded(), observed.extremes, strict=False)}
    yield from _on_bounds(experiment, extremes)
    yield from _on_the_table(experiment, extremes)
    for name in (signal.name for signal in experiment.bare_coil_voltages()):
        if name in extremes and (found := extremes[name]).lowest < 0:
            yield (
                f"{name} was negative, {formatted(found.lowest, 'V')} at {found.lowest_time:.9g} s"
                ", but this coil takes only positive DC: its current stops at zero, as behind a "
                "diode. It would rectify AC by half-waves, and ignores a reversed supply."
            )
    given = {signal.name for signal, _ in experiment.starts}
    for name in (component.name for component in experiment.system.components):
        default = experiment.start_of(resistance := f"{name}.thermal_resistance")
        if default and experiment.start_of(f"{name}.thermal_capacity") and resistance not in given:
            yield f"Nothing states {resistance}, so a stand-in serves: {default} K/W."
    for name in (signal.name for signal in experiment.unsolved_counts()):
        if name in extremes and (count := extremes[name].highest) > 0:
            yield (
                f"{name.partition('.')[0]}: its balance was left unsolved {count:.0f} times, last "
                f"at {extremes[name].highest_time:.9g} s, so its results may be wrong. It has "
                "no solution there, or needs more `newton_steps` or a shorter `internal_step`."
            )
    if not failure:
        yield from _on_what_went_untested(experiment, observed)
    for component, text in dict.fromkeys(observed.log):
        if text.removeprefix("fmi2DoStep: ") not in (failure or ""):
            yield f"{component} logged: {text}"


def notes_on_limits(
    scenario: Scenario, metrics: Mapping[str, float | None], checked: Collection[str]
) -> Iterator[str]:
    """A pass must not look as if the product had kept a limit that nothing was held against."""
    for name, metric in LIMITED_METRICS.items():
        if name in scenario.ratings.limits and metric not in checked:
            limit, value = scenario.limit(name, unit := METRICS[metric].unit), metrics[metric]
            if value is not None and value > limit:
                yield (
                    f"{metric} is {formatted(value, unit)}, above the contactor's {name} of "
                    f"{formatted(limit, unit)}. This scenario does not expect that limit."
                )


def _on_metrics(experiment: Experiment) -> Iterator[str]:
    roles = experiment.roles
    if "command" not in roles:
        return
    if "contacts" not in roles:
        yield "No signal has the role `contacts`, so contact and hold metrics are missing."
    elif "touch_count" not in roles:
        yield "Contact times come from samples, not latches: bounces within a step are missed."
    if "position" in roles and "impact_time" not in roles:
        yield "Impact speed comes from samples: it is the highest closing speed over a step."


def _on_components(experiment: Experiment) -> Iterator[str]:
    if experiment.algorithm != "iterative" and (loop := algebraic_loop(experiment.connections)):
        yield (
            f"Algebraic loop: {' -> '.join(loop)}. It is solved by iteration at the start, and "
            "broken by a delay of one step after that."
        )
    for component in experiment.system.components:
        name, fmu = component.name, component.fmu
        if component.source.is_archive and (warning := metadata_warning(fmu)):
            yield f"{name}: {warning}"
        if component.source.is_archive and (start := _start_time(fmu)):
            yield f"{name}: its default experiment starts at {start:g} s, but this run starts at 0."
        if fmu.has_clocks:
            yield f"{name}: its input clocks never tick, and its clocked variables are left out."
        is_chosen = "solver" in experiment.scenario.components[name].options
        if takes_euler_steps(fmu) and component.solver == "own":
            cure = "Give it `solver: cvode`" if fmu.model_exchange else "Export it with CVode"
            yield f"{name} runs on its own solver. {EULER_WARNING} {cure}."
        elif component.solver == "cvode" and not is_chosen:
            yield f"{name} is integrated by CVode, as {component.solver_reason}."
        elif component.solver != "own" and not is_chosen:
            yield (
                f"{name} is a Model Exchange FMU, integrated by RK4 in steps of "
                f"{component.solver_step:g} s without error control. If it is stiff, give it "
                "`solver: cvode`."
            )


def _start_time(fmu: Fmu) -> float:
    try:
        return float(fmu.defaults.get("startTime", 0))
    except ValueError:
        return 0.0


def _on_the_table(experiment: Experiment, extremes: dict[str, Extremes]) -> Iterator[str]:
    if not (table := experiment.table):
        return
    owner = next(c.name for c in experiment.system.components if c.source.table)
    turns = float(experiment.start_of(f"{owner}.turns") or 1)
    edges = {
        "position": (table.positions[-1], "m", "its edge was used"),
        "current": (table.ampere_turns[-1] / turns, "A", "it was extrapolated"),
    }
    for name, (edge, unit, beyond) in edges.items():
        if (role := experiment.roles.get(name)) and role.signal.name in extremes:
            found = extremes[role.signal.name]
            highest, time = found.highest, found.highest_time
            if (reached := role.gain * highest + role.offset) > edge * (1 + 1e-6):
                yield (
                    f"The run left the magnet's table, which ends at {formatted(edge, unit)}: the "
                    f"{name} reached {formatted(reached, unit)} at {time:.9g} s, and {beyond}."
                )


def _on_bounds(experiment: Experiment, extremes: dict[str, Extremes]) -> Iterator[str]:
    for wire in experiment.connections:
        if wire.target.name in extremes:
            found = extremes[wire.target.name]
            lowest, lowest_time = found.lowest, found.lowest_time
            highest, highest_time = found.highest, found.highest_time
            low, high = wire.target.variable.min, wire.target.variable.max
            gave = f"{wire.source.name} gave {wire.target.name}"
            if low is not None and lowest < low:
                yield f"{gave} {lowest:g} at {lowest_time:.9g} s, below its minimum of {low:g}."
            if high is not None and highest > high:
                yield f"{gave} {highest:g} at {highest_time:.9g} s, above its maximum of {high:g}."


def _on_what_went_untested(experiment: Experiment, observed: Observations) -> Iterator[str]:
    pairs = list(zip(experiment.events, observed.first_firings, strict=False))
    idle = [event for event, tick in pairs if tick is None]
    cut = [event for event, tick in pairs if tick is not None and event.end(tick) > observed.tick]
    for what, events in (("never fired", idle), ("the end of the run cut short", cut)):
        if places := [str(event.place) for event in events]:
            more = f" and {len(places) - _MOST_NAMED} more" if len(places) > _MOST_NAMED else ""
            yield f"Events that {what}: {', '.join(places[:_MOST_NAMED])}{more}."
    line = experiment.roles.get("plc_command")
    if line and not experiment.is_under_plc_control:
        written = [signal for event in experiment.events for signal, _ in event.actions]
        written += (profile.signal for profile in experiment.profiles)
        if line.signal in written:
            yield f"{line.signal.name} is switched, but commands nothing without `plc_control`."
    end = experiment.time(observed.tick)
    if experiment.expectations and observed.tick < (experiment.stop or 0):
        yield f"The run was ended at {end:g} s, so its expectations were not judged up to its stop."
    if experiment.profiles and experiment.profiles[0].ticks[-1] > 2 * observed.tick:
        last = experiment.profiles[0].ticks[-1] * float(experiment.step)
        yield f"The input table runs to {last:g} s, but the run ended at {end:g} s."
    for expectation in experiment.expectations:
        if expectation.signal is None and expectation.unit == "s" and (expectation.max or 0) > end:
            yield f"The limit on {expectation.name}, {expectation.max:g} s, is longer than the run."
    for requirement in experiment.requirements:
        if requirement.within > observed.tick:
            within = experiment.time(requirement.within)
            yield f"The `within` of {requirement.id}, {within:g} s, is longer than the run."
