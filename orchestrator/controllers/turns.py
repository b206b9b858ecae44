"""Lets tests and campaigns on this machine take turns at a bench."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from contactor_hil.adapters.daq.runtime.bench import Bench
from contactor_hil.fmus import cache


def is_exclusive(bench: Bench | None) -> bool:
    """An unpaced virtual device without a state file exists once for each process."""
    return bench is not None and (bench.is_paced or bool(bench.virtual and bench.virtual.state))


@contextmanager
def turn_at(bench: Bench | None) -> Iterator[None]:
    if bench is None or not is_exclusive(bench):
        yield
        return
    state = bench.virtual and bench.virtual.state
    key = cache.digest(bench.device.lower(), os.path.realpath(state) if state else "")
    with FileLock(cache.root() / f"bench-{key[:16]}.lock"):
        yield
