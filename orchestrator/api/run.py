"""Runs a scenario from start to stop, for `chil run`."""

from collections.abc import Mapping

from contactor_hil.adapters.firmware.tools import Tools

from ..files.quantities import Value
from ..results.result import Result
from ..scenario.experiment import require_stop
from ..simulation.options import File, Files, Options
from ..simulation.runner import Keeping, prepare, run_through
from ..simulation.step_check import step_checker


def run(
    scenario: File,
    *,
    set: Mapping[str, Value] | None = None,
    use: Mapping[str, File] | None = None,
    step: float | str | None = None,
    stop: float | str | None = None,
    out: File | None = None,
    report: bool = True,
    realtime: bool = False,
    bench: File | None = None,
    contactor: File | None = None,
    require: Files = (),
    sanitize: bool = False,
    coverage: bool = False,
    debug: bool = False,
    check_step: bool = False,
) -> Result:
    """Run a scenario file, a shipped scenario or a single FMU, as `chil run` does.

    Without `out` nothing is written, and the signals stay in memory. Bad input raises
    `BadInputError`; a run that fails on the way gives a result whose verdict is `invalid`.
    """
    tools = Tools(sanitize, coverage, debug)
    options = Options.given(set, use, step, stop, realtime, bench, contactor, require, tools)
    require_stop(experiment := prepare(options.read(scenario)))
    checker = step_checker(experiment) if check_step else None
    return run_through(experiment, Keeping.for_user(out, report), checker).as_result()
