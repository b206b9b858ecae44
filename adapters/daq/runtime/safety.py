"""Brings a device's outputs to their safe values."""

import numpy as np
from nidaqmx.stream_writers import AnalogMultiChannelWriter, DigitalMultiChannelWriter

from ..ni.library import driver_for, explained
from ..ni.tasks import channel_task, watchdog_task
from .bench import ANALOG_OUT, DIGITAL_OUT, Bench, BenchError

_NEVER = -1.0


def write_safe_values(bench: Bench) -> None:
    """No other task may hold the outputs. Each step is tried, even if the one before it fails."""
    reasons: dict[str, str] = {}
    for step, doing in (
        (_unlock, "clearing the watchdog (`watchdog: off` does without one)"),
        (_write_lines, "writing the safe levels"),
        (_write_voltages, "writing the safe voltages"),
    ):
        try:
            with explained(doing):
                step(bench)
        except BenchError as error:
            reasons.setdefault(str(error).removeprefix(doing), str(error))
    if reasons:
        raise BenchError(*reasons.values())


def rescue(bench: Bench) -> None:
    """Reopens the device after the process that had it is gone."""
    with driver_for(bench):
        write_safe_values(bench)


def _unlock(bench: Bench) -> None:
    """After its watchdog has expired, a device ignores digital writes."""
    if bench.watchdog:
        with watchdog_task(bench, _NEVER):
            pass


def _write_lines(bench: Bench) -> None:
    levels = np.array([bool(channel.safe) for channel in bench.group(DIGITAL_OUT)])
    with channel_task(bench, DIGITAL_OUT) as task:
        DigitalMultiChannelWriter(task.out_stream).write_one_sample_one_line(levels)


def _write_voltages(bench: Bench) -> None:
    volts = np.array([channel.safe for channel in bench.group(ANALOG_OUT)], np.float64)
    with channel_task(bench, ANALOG_OUT) as task:
        AnalogMultiChannelWriter(task.out_stream).write_one_sample(volts)
