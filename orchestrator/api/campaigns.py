"""`chil test` and `chil sweep` as functions."""

from collections.abc import Mapping, Sequence
from os import fspath
from pathlib import Path

from ..campaigns.campaign import command_line, read_cases, run_campaign
from ..campaigns.knob_reader import Target
from ..campaigns.stored import Campaign
from ..files.quantities import Value
from ..simulation.simulation import File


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
    workers: int | None = None,
    cluster: str | None = None,
    report: bool = True,
) -> Campaign:
    """Run every case of these shipped suites or suite files, as `chil test` does."""
    target = target_of(set, use, system, rated, step, realtime, bench, contactor)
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
    workers: int | None = None,
    cluster: str | None = None,
    report: bool = True,
) -> Campaign:
    """Run every case of a shipped sweep or a sweep file, as `chil sweep` does."""
    target = target_of(set, use, system, rated, step, realtime, bench, contactor)
    return _finished([file], True, target, out, workers, cluster, report)


def target_of(
    set: Mapping[str, Value] | None,
    use: Mapping[str, File] | None,
    system: File | None,
    rated: str | None,
    step: float | str | None,
    realtime: bool,
    bench: File | None,
    contactor: File | None,
) -> Target:
    return Target(
        set={name: str(value) for name, value in (set or {}).items()},
        use={name: fspath(source) for name, source in (use or {}).items()},
        system=None if system is None else fspath(system),
        rated=rated,
        step=None if step is None else str(step),
        realtime=realtime,
        bench=None if bench is None else fspath(bench),
        contactor=None if contactor is None else fspath(contactor),
    )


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
