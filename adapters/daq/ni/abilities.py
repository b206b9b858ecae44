"""What a device can do, and whether that is enough for a bench."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from nidaqmx.constants import AcquisitionType
from nidaqmx.errors import DaqError
from nidaqmx.system import Device, PhysicalChannel

from ..runtime.bench import ANALOG_IN, ANALOG_OUT, DIGITAL_IN, DIGITAL_OUT, Bench, BenchError
from .library import device_names, driver_for, explained

T = TypeVar("T")
_SINGLE_POINT = AcquisitionType.HW_TIMED_SINGLE_POINT
_GROUP_NAMES = {
    ANALOG_OUT: "analog output",
    DIGITAL_OUT: "digital output",
    ANALOG_IN: "analog input",
    DIGITAL_IN: "digital input",
}
_MOST_CHOICES = 12


@dataclass(frozen=True)
class Abilities:
    name: str
    product: str
    serial_number: str
    # One of NI's simulated devices.
    is_simulated: bool
    hardware_timed: bool
    timebase: float
    output_range: tuple[float, float]
    # By group, without the device's name.
    channels: dict[str, list[str]]
    counters: list[str]
    terminals: list[str]


def list_devices(bench: Bench | None) -> list[dict[str, Any]]:
    with driver_for(bench), explained("listing the devices"):
        return [asdict(_abilities(name)) for name in device_names()]


def abilities_of(bench: Bench) -> Abilities:
    with explained(f"asking {bench.device}"):
        names = device_names()
        for name in names:
            if name.lower() == bench.device.lower():
                return _abilities(name)
    found = f"The driver has: {', '.join(names)}" if names else "The driver finds no device at all"
    raise BenchError(f"{bench.name}: there is no device {bench.device!r}. {found}")


def _asked(question: Callable[[], T], otherwise: T) -> T:
    """A device without a subsystem may refuse the questions about it."""
    try:
        return question()
    except DaqError:
        return otherwise


def _abilities(name: str) -> Abilities:
    device = Device(name)

    def listed(owner: Any, attribute: str) -> list[Any]:
        return _asked(lambda: list(getattr(owner, attribute)), [])

    def names(collection: Any) -> list[str]:
        return [found.partition("/")[2] for found in listed(collection, "channel_names")]

    modes = (listed(device, "ao_samp_modes"), listed(device, "ci_samp_modes"))
    ranges = listed(device, "ao_voltage_rngs") or [0.0]
    return Abilities(
        name=name,
        product=device.product_type,
        serial_number=f"{_asked(lambda: device.serial_num, 0):X}",
        is_simulated=device.is_simulated,
        hardware_timed=all(_SINGLE_POINT in found for found in modes),
        timebase=_asked(lambda: device.ci_max_timebase, 0.0),
        output_range=(min(ranges), max(ranges)),
        channels={
            ANALOG_OUT: names(device.ao_physical_chans),
            DIGITAL_OUT: names(device.do_lines),
            ANALOG_IN: names(device.ai_physical_chans),
            DIGITAL_IN: names(device.di_lines),
        },
        counters=names(device.ci_physical_chans),
        terminals=[found.split("/", 2)[-1] for found in listed(device, "terminals")],
    )


def can_be_clocked(bench: Bench, group: str) -> bool:
    """On an X Series device the lines of port 0 can, and the others cannot."""

    def modes(physical: str) -> list[AcquisitionType]:
        if group in (ANALOG_OUT, ANALOG_IN):
            return list(getattr(Device(bench.device), f"{group}_samp_modes"))
        return list(getattr(PhysicalChannel(f"{bench.device}/{physical}"), f"{group}_samp_modes"))

    return _asked(
        lambda: all(_SINGLE_POINT in modes(c.physical) for c in bench.group(group)), False
    )


def shortcomings(bench: Bench, device: Abilities, step: float) -> Iterator[str]:
    """All that keeps this device from serving the bench at this step."""
    title, duty = f"{device.name} ({device.product})", bench.duty
    if device.is_simulated:
        yield f"{bench.name}: {title} is simulated by the driver, so it cannot close the loop"

    def absent(place: str, what: str, name: str, choices: list[str]) -> Iterator[str]:
        if name.lower() not in map(str.lower, choices):
            more = f" to {choices[-1]}" if len(choices) > _MOST_CHOICES else ""
            listed = ", ".join(choices[:_MOST_CHOICES]) or "none"
            yield f"{place}: {title} has no {what} {name}. It has: {listed}{more}"

    low, high = device.output_range
    for channel in bench.channels:
        what, choices = _GROUP_NAMES[channel.group], device.channels[channel.group]
        yield from absent(channel.place, what, channel.physical, choices)
        if channel.group == ANALOG_OUT and choices and not low <= channel.min < channel.max <= high:
            yield f"{channel.place}: {title} gives only {low:g} V to {high:g} V"
    if bench.loopback_input:
        choices = device.channels[ANALOG_IN]
        yield from absent(bench.name, "analog input", bench.loopback_input, choices)
    if not bench.watchdog_allows(step):
        yield f"{bench.name}: the watchdog would expire between steps; give it three steps or more"
    inputs = [name for name in device.terminals if name.startswith("PFI")]
    yield from absent(duty.place, "terminal", duty.terminal, inputs)
    for counter in duty.counters[: 3 if duty.method == "pulse" else 2]:
        yield from absent(duty.place, "counter", counter, device.counters)
    if not device.hardware_timed and (bench.timing == "hardware" or duty.method == "pulse"):
        wish = "`timing: hardware`" if bench.timing == "hardware" else "the duty method pulse"
        yield f"{bench.name}: {title} has no hardware-timed single point mode, which {wish} needs"
    counts = step * device.timebase
    if device.counters and (counts < 1 or abs(counts - round(counts)) > 1e-6):
        yield (
            f"{bench.name}: a step of {step:g} s is no whole number of periods of the "
            f"{device.timebase / 1e6:g} MHz timebase of {title}"
        )
