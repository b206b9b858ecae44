"""Chooses the debugger that a worker runs under, and leaves the terminal's Ctrl-C to it."""

import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import oslex

from contactor_hil.fmus.errors import BadInputError, Place

ABANDONED = "the debugger was closed before the run had ended"
_VARIABLE = "CHIL_DEBUGGER"


def debugger_command(first_stop: str) -> tuple[str, ...]:
    """The words before a worker's command. gdb gives its prompt at the function `first_stop`."""
    if sys.platform == "win32":
        raise BadInputError("this does not work on Windows. Use WSL", Place("--debug"))
    try:
        command = oslex.split(os.environ.get(_VARIABLE, ""))
    except ValueError as error:
        raise BadInputError(str(error), Place(_VARIABLE)) from None
    place = Place(_VARIABLE if command else "--debug")
    if not command:
        steps = (
            *("set print thread-events off", "set breakpoint pending on"),
            *(f"tbreak {first_stop}", "set breakpoint pending auto", "run"),
            r"echo Your code is loaded. Set breakpoints, and then `continue`.\n",
        )
        command = ["gdb", "--quiet", "-iex", "set auto-load python-scripts off"]
        command += [*(word for step in steps for word in ("-ex", step)), "--args"]
    if not shutil.which(command[0]):
        raise BadInputError(f"{command[0]} is not installed", place)
    return tuple(command)


@contextmanager
def interrupts_left_to_debugger() -> Iterator[None]:
    """At a debugger's prompt Ctrl-C only clears the line, but it reaches this process too."""
    if not (os.isatty(0) and threading.current_thread() is threading.main_thread()):
        yield
        return
    earlier = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
