"""Offers `chil test` and `chil sweep` as functions."""

from collections.abc import Mapping, Sequence
from os import fspath
from pathlib import Path

from contactor_hil.adapters.firmware.tools import Tools

from ..campaigns.campaign import command_line, read_cases, run_campaign
from ..campaigns.knob_reader import Target
from ..campaigns.stored import Campaign
from ..files.quantities import Value
from ..simulation.options import File, Files, Options


def run_suites(
    *suites: File,
    out: File,
    set: Mapping[str, Value] | None = None,
    use: Mapping[str, File] | None = None,
    system: File | None = None,
    rated: str | None = None,
    step: float | str | None = None,
    realtime: bool = False,
    bench: File | None = None,
    contactor: File | None = None,
    require: Files = (),
    workers: int | None = None,
    cluster: str | None = None,
    report: bool = True,
    sanitize: bool = False,
    coverage: bool = False,
    debug: bool = False,
) -> Campaign:
    """Run every case of these shipped suites or suite files, as `chil test` does."""
    tools = Tools(sanitize, coverage, debug)
    options = Options.given(set, use, step, None, realtime, bench, contactor, require, tools)
    target = Target(options, None if system is None else fspath(system), rated)
    return _finished(suites, False, target, out, workers, cluster, report)


def sweep(
    file: File,
    *,
    out: File,
    set: Mapping[str, Value] | None = None,
    use: Mapping[str, File] | None = None,
    system: File | None = None,
    rated: str | None = None,
    step: float | str | None = None,
    realtime: bool = False,
    bench: File | None = None,
    contactor: File | None = None,
    require: Files = (),
    workers: int | None = None,
    cluster: str | None = None,
    report: bool = True,
    sanitize: bool = False,
    coverage: bool = False,
    debug: bool = False,
) -> Campaign:
    """Run every case of a shipped sweep or a sweep file, as `chil sweep` does."""
    tools = Tools(sanitize, coverage, debug)
    options = Options.given(set, use, step, None, realtime, bench, contactor, require, tools)
    target = Target(options, None if system is None else fspath(system), rated)
    return _finished([file], True, target, out, workers, cluster, report)


def _finished(
    given: Sequence[File],
    is_sweep: bool,
    target: Target,
    out: File,
    workers: int | None,
    cluster: str | None,
    report: bool,
) -> Campaign:
    files = [fspath(file) for file in given]
    cases, command = read_cases(files, target, is_sweep), command_line(files, target, is_sweep)
    campaign, interrupted = run_campaign(cases, command, Path(out), workers, cluster, report)
    if interrupted:
        raise KeyboardInterrupt
    return campaign
