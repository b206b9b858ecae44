"""Brings a device's outputs to their safe values."""

from .bench import ANALOG_OUT, DIGITAL_OUT, Bench, BenchError
from .device import Driver


def write_safe_values(driver: Driver, bench: Bench) -> None:
    """Tries every write, even if the one before it fails. The device must not be set up."""
    levels = [bool(channel.safe) for channel in bench.group(DIGITAL_OUT)]
    volts = [channel.safe for channel in bench.group(ANALOG_OUT)]

    def unlock() -> None:
        # After its watchdog has expired, a device ignores digital writes.
        if bench.watchdog:
            driver.clear_watchdog(bench)

    reasons: dict[str, str] = {}
    for step, doing in (
        (unlock, "clearing the watchdog (`watchdog: off` does without one)"),
        (lambda: driver.write_lines(bench, levels), "writing the safe levels"),
        (lambda: driver.write_voltages(bench, volts), "writing the safe voltages"),
    ):
        try:
            with driver.explained(doing):
                step()
        except BenchError as error:
            reasons.setdefault(str(error).removeprefix(doing), str(error))
    if reasons:
        raise BenchError(*reasons.values())
