"""A pool of processes on this machine."""

import signal
from collections.abc import Callable
from typing import Any

from contactor_hil.fmus.errors import BadInputError, Place

MOST_WORKERS = 1024


def worker_count(wanted: int | None) -> int:
    """By default one for each core that this process may use."""
    from loky import cpu_count

    if wanted is not None and not 1 <= wanted <= MOST_WORKERS:
        raise BadInputError(f"must be from 1 to {MOST_WORKERS}", Place(f"--workers {wanted}"))
    return wanted or int(cpu_count())


def _start(prepare: Callable[..., object], *arguments: object) -> None:
    # Ctrl-C is for the command, which then ends its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    prepare(*arguments)


def process_pool(size: int, prepare: Callable[..., object], *arguments: object) -> Any:
    """Unlike the standard pool, it does not import the user's script again."""
    from loky import ProcessPoolExecutor

    threads = {"OPENBLAS_NUM_THREADS": "1"}
    return ProcessPoolExecutor(
        size, initializer=_start, initargs=(prepare, *arguments), env=threads
    )
