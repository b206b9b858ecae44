"""A pool of processes on this machine."""

import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from contactor_hil.fmus.errors import BadInputError, Place

MOST_WORKERS = 1024


def worker_count(wanted: int | None) -> int:
    """Checks a wanted number of workers. The default is one for each core that we may use."""
    from loky import cpu_count

    if wanted is not None and not 1 <= wanted <= MOST_WORKERS:
        raise BadInputError(f"must be from 1 to {MOST_WORKERS}", Place(f"--workers {wanted}"))
    return wanted or int(cpu_count())


def _end_with(parent: int) -> None:
    """A killed command cannot end its pool, whose processes would wait for work for ever."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        command = psutil.Process(parent)
        while command.status() != psutil.STATUS_ZOMBIE and command.is_running():
            time.sleep(0.5)
    os._exit(1)


def _start(parent: int, prepare: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    # Ctrl-C is for the command, which then ends its workers.
    for number in (signal.SIGINT, getattr(signal, "SIGBREAK", signal.SIGINT)):
        signal.signal(number, signal.SIG_IGN)
    prepare(*arguments)


def process_pool(size: int, prepare: Callable[..., object], *arguments: object) -> Any:
    """Starts a pool which, unlike the standard one, does not import the user's script again."""
    from loky import ProcessPoolExecutor

    threads = {"OPENBLAS_NUM_THREADS": "1"}
    return ProcessPoolExecutor(
        size, initializer=_start, initargs=(os.getpid(), prepare, *arguments), env=threads
    )
