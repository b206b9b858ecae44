"""Runs NI's driver on the virtual device's library."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from ..ni.driver import NiDriver
from ..ni.library import substituted
from ..runtime.bench import Bench
from ..runtime.device import Abilities, Driver, Setup
from .wiring import plugged_in


@contextmanager
def open_driver(bench: Bench) -> Iterator[Driver]:
    with plugged_in(bench) as virtual, substituted(virtual) as library:
        yield _VirtualDriver(library)


class _VirtualDriver(NiDriver):
    """NI's driver, with the virtual device's own clock if the bench is not paced."""

    def set_up(self, bench: Bench, device: Abilities, step: float, stack: ExitStack) -> Setup:
        setup = super().set_up(bench, device, step, stack)
        setup = replace(setup, exchange_taps=self._library.virtual_exchange_taps)
        clock = (self._library.virtual_now, self._library.virtual_wait_until)
        return setup if bench.is_paced else replace(setup, clock=clock)
