"""What runs for a bench: its adapter, and the card behind a virtual one."""

from dataclasses import replace
from pathlib import Path

from contactor_hil.adapters.daq.runtime.bench import Bench
from contactor_hil.fmus.description import Fmu
from contactor_hil.fmus.sources import Source

from ..files.shipped import EXAMPLE_FIRMWARE
from .sources import ADAPTER, find_source


def adapter_source(bench: Bench) -> Source:
    from contactor_hil.adapters.daq.assembly import NativeAdapter

    return Source(ADAPTER, ADAPTER, recipe=NativeAdapter(bench))


def example_card() -> Source:
    return find_source(EXAMPLE_FIRMWARE.stem, Path())


def with_virtual_parts(bench: Bench, card: Fmu | None) -> Bench:
    """Builds a virtual bench's library, and puts the card behind it."""
    if bench.virtual is None:
        return bench
    from contactor_hil.adapters.daq.virtual.building import card_of, virtual_library

    virtual = replace(bench.virtual, library=str(virtual_library()))
    return replace(bench, virtual=replace(virtual, card=card_of(card) if card else None))
