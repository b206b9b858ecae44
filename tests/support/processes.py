"""Finds the processes that a command has started, and waits for what they do."""

import time
from pathlib import Path


def workers_of(pid):
    children = " ".join(f.read_text() for f in Path(f"/proc/{pid}/task").glob("*/children"))
    return [int(child) for child in children.split()]


def has_ended(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
