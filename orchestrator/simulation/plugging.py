"""Plugs the adapters of an experiment into the master's hooks."""

import functools
from collections.abc import Sequence
from pathlib import Path

from contactor_hil.adapters.daq.runtime.bench import Bench, BenchError

from ..controllers.sources import is_firmware
from ..master.hooks import Device, Hooks, Observer, Tracer, Wrapper
from ..scenario.experiment import Experiment
from ..scenario.scenario import SOCKET

_CLOCK = ("lateness", "overrun", "driver_time", "wait_time")


def hooks_for(experiment: Experiment, observers: Sequence[Observer]) -> Hooks:
    wrappers = {
        index: Wrapper(name := f"the firmware {component.source.text}", name, is_program=True)
        for index, component in enumerate(experiment.system.components)
        if component.is_firmware
    }
    device = None
    if experiment.bench:
        device = _device(experiment, experiment.bench)
        wrappers[device.component] = Wrapper("the bench", "the virtual card's firmware")
    return Hooks(observers, device, _tracer(experiment), wrappers)


def _device(experiment: Experiment, bench: Bench) -> Device:
    from contactor_hil.adapters.daq.runtime import control

    clock = [experiment.system.signal(f"{SOCKET}.{name}") for name in _CLOCK]
    index = clock[0].component
    adapter = str(experiment.system.components[index].library)
    return Device(
        component=index,
        clock=clock,
        reserve=functools.partial(control.Reservation, bench, float(experiment.step), adapter),
        rescue=functools.partial(control.rescue, bench),
        refusal=BenchError,
        polls=bench.wait == "poll",
    )


def _tracer(experiment: Experiment) -> Tracer | None:
    libraries = [c.library for c in experiment.system.components if c.is_firmware]
    virtual, card = experiment.bench and experiment.bench.virtual, experiment.scenario.card
    if virtual and virtual.card and card and is_firmware(card.source):
        libraries = [Path(virtual.card.library)]
    if not libraries:
        return None
    from contactor_hil.adapters.firmware.crash_trace import tracer_for

    return tracer_for(libraries[0])
