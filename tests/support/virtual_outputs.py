"""Reads a virtual device's outputs from its state file."""

import time
from pathlib import Path

from contactor_hil.adapters.daq.runtime.bench import ANALOG_OUT, DIGITAL_OUT
from contactor_hil.adapters.daq.virtual.wiring import Outputs

_PORT_STARTS = (0, 32, 40)


def outputs_of(bench):
    """What a meter on each output would show now, by the device's state file."""
    outputs = Outputs.from_buffer_copy(Path(bench.virtual.state).read_bytes())
    lines = outputs.lines
    if 0 < outputs.expiry <= time.monotonic_ns():
        lines = lines & ~outputs.guarded | outputs.guarded_levels

    def level(physical: str) -> int:
        port, line = map(int, physical.removeprefix("port").split("/line"))
        return int(lines >> (_PORT_STARTS[port] + line) & 1)

    return {
        **{c.name: outputs.volts[int(c.physical[2:])] for c in bench.group(ANALOG_OUT)},
        **{c.name: level(c.physical) for c in bench.group(DIGITAL_OUT)},
    }
