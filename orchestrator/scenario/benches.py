"""Puts a bench in the controller's place."""

from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from contactor_hil.adapters.daq.runtime.bench import Bench, BenchError
from contactor_hil.fmus.description import Fmu
from contactor_hil.fmus.errors import BadInputError, Place, located
from contactor_hil.fmus.sources import Source

from ..controllers.sources import ADAPTER, find_source
from ..files.shipped import EXAMPLE_FIRMWARE
from .components import fmu_of
from .draft import SOCKET, ComponentDraft, ConnectionDraft, Draft
from .system import System

_LONGEST_STEP = 1


def adapter_source(bench: Bench) -> Source:
    from contactor_hil.adapters.daq.assembly import NativeAdapter

    return Source(ADAPTER, ADAPTER, recipe=NativeAdapter(bench))


def example_card() -> Source:
    return find_source(EXAMPLE_FIRMWARE.stem, Path())


def use_bench(draft: Draft, text: str) -> None:
    """A controller that was chosen for this run becomes a virtual bench's card."""
    from ..controllers.bench_file import read_bench

    place, found = Place(f"--bench {text}"), read_bench(text)
    controller = draft.components.get(SOCKET)
    with located(place):
        if controller is None:
            raise BadInputError(f"the system has no component {SOCKET!r} for the bench to replace")
        if found.bench.virtual:
            is_chosen = draft.is_swapped(SOCKET) or controller.source.text != SOCKET
            draft.card = controller if is_chosen else ComponentDraft(example_card(), place)
            if draft.card.ports:
                raise BadInputError("the virtual card cannot have mapped `ports`")
        elif controller.place.source.startswith("--use"):
            raise BadInputError(f"the real card is the controller, so leave out {controller.place}")
    draft.is_realtime |= found.bench.virtual is None
    draft.bench = replace(found.bench, is_paced=draft.is_realtime)
    draft.files += found.files
    replaced = controller.replaced or controller.source
    draft.components[SOCKET] = ComponentDraft(adapter_source(found.bench), place, replaced=replaced)
    for channel in found.bench.channels:
        if signal := found.signals.get(channel.name):
            ends = (signal.value, f"{SOCKET}.{channel.name}")
            source, target = ends if channel.is_output else reversed(ends)
            draft.connections.append(ConnectionDraft(source, target, signal.place))


def with_virtual_parts(bench: Bench, card: Fmu | None) -> Bench:
    """Builds a virtual bench's library, and puts the card behind it."""
    if bench.virtual is None:
        return bench
    from contactor_hil.adapters.daq.virtual.building import card_of, virtual_library

    virtual = replace(bench.virtual, library=str(virtual_library()))
    return replace(bench, virtual=replace(virtual, card=card_of(card) if card else None))


def resolve_bench(
    draft: Draft, system: System, starts: dict[int, float | str], step: Fraction
) -> Bench | None:
    if draft.bench is None:
        return None
    if step > _LONGEST_STEP:
        raise BadInputError(f"a bench needs a step of {_LONGEST_STEP} s or less")
    switch = system.signal(f"{SOCKET}.plc_control")
    try:
        bench = draft.bench.strapped(bool(starts.get(switch.slot, switch.variable.start)))
    except BenchError as error:
        raise BadInputError(str(error)) from None
    if draft.card is None:
        return with_virtual_parts(bench, None)
    with located(draft.card.place, draft.card.source.text):
        return with_virtual_parts(bench, fmu_of(draft.card.source, draft))
