"""A bench as plain data: how the device is wired to the card."""

from dataclasses import asdict, dataclass, replace
from typing import Any

# In the order of `Group` in daq_device.h.
GROUPS = ANALOG_OUT, DIGITAL_OUT, ANALOG_IN, DIGITAL_IN = ("ao", "do", "ai", "di")
# In the order of `DutyMethod` in daq_state.h.
DUTY_METHODS = ("gated", "direction", "pulse")
# In the order of `TapType` in virtual_taps.h.
TAP_TYPES = ("real", "integer", "boolean")
MOST_TAPS = 512
SUPPLY = "card_powered"
# The line that shows the PWM's level to the pulse method. It is no variable of the adapter.
PWM_LEVEL = "_pwm_level"
MOST_CHANNELS = 64


class BenchError(Exception):
    """The bench cannot be used. Each argument is one reason, in plain words."""

    def __str__(self) -> str:
        return "\n".join(self.args)


@dataclass(frozen=True)
class Channel:
    """One signal on one of the device's channels.

    volts = gain * value + offset. A threshold or `invert` applies before that.
    """

    name: str
    group: str
    # Without the device's name, as in ao0 or port0/line1.
    physical: str
    is_logic: bool
    unit: str = ""
    gain: float = 1.0
    offset: float = 0.0
    min: float = 0.0
    max: float = 3.3
    # In volts, or as the line's electrical level.
    safe: float = 0.0
    threshold: float | None = None
    invert: bool = False
    # For an analog input: rse, nrse or diff.
    terminals: str = "rse"
    # The file and line, for messages.
    place: str = ""

    @property
    def is_output(self) -> bool:
        return self.group in (ANALOG_OUT, DIGITAL_OUT)


@dataclass(frozen=True)
class Duty:
    """Where the card's PWM arrives, and how its duty is measured."""

    terminal: str
    # Of DUTY_METHODS, or auto.
    method: str = "auto"
    counters: tuple[str, ...] = ("ctr0", "ctr1", "ctr2")
    invert: bool = False
    longest_period: float = 1e-3
    place: str = ""


@dataclass(frozen=True)
class VirtualCard:
    """An FMI 2 co-simulation FMU with a controller's ports."""

    library: str
    resources: str
    token: str
    # The value reference of each variable, and whether it is a boolean.
    ports: dict[str, tuple[int, bool]]


@dataclass(frozen=True)
class Tap:
    """A variable of a virtual card that the adapter reaches directly, without a channel."""

    name: str
    reference: int
    # Of TAP_TYPES.
    type: str
    is_input: bool
    unit: str
    description: str
    # An enumeration's names, each with its number.
    items: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class VirtualDevice:
    """How a virtual device behaves and fails. Times are in seconds."""

    product: str = "pcie"
    driver_latency: float = 0.0
    shortest_pulse: float = 0.0
    counter_start: int = 0
    pause_trigger: bool = True
    # When the host stalls, and for how long.
    stalls: tuple[tuple[float, float], ...] = ()
    unplug_at: float | None = None
    # The file that holds the outputs' values beyond a process.
    state: str | None = None
    library: str = ""
    card: VirtualCard | None = None


@dataclass(frozen=True)
class Bench:
    """A device, and how it is wired to the card."""

    name: str
    device: str
    # In the order of GROUPS.
    channels: tuple[Channel, ...]
    duty: Duty
    timing: str = "auto"
    wait: str = "interrupt"
    watchdog: float | None = 0.1
    plc_control: bool = False
    # The analog input that a self-test expects v_mon on.
    loopback_input: str | None = None
    virtual: VirtualDevice | None = None
    # Only a virtual device can run unpaced.
    is_paced: bool = True
    # For a self-test: outputs that are wired to inputs, with no card.
    loops: tuple[tuple[str, str], ...] = ()
    taps: tuple[Tap, ...] = ()

    def group(self, name: str) -> list[Channel]:
        return [channel for channel in self.channels if channel.group == name]

    def unwired_channels(self) -> list[Channel]:
        """The channels for which the card behind a virtual device has no pin."""
        card = self.virtual.card if self.virtual else None
        # The bench makes these itself, or a card may do without them.
        own = (PWM_LEVEL, SUPPLY, "plc_control")
        return [c for c in self.channels if card and c.name not in (*card.ports, *own)]

    def channel(self, name: str) -> Channel | None:
        return next((channel for channel in self.channels if channel.name == name), None)

    def watchdog_allows(self, step: float) -> bool:
        return self.watchdog is None or self.watchdog >= 3 * step

    def strapped(self, plc_control: bool) -> "Bench":
        """The bench for a run that wants the card in this mode, if its wiring allows that."""
        if plc_control != self.plc_control and not self.channel("plc_control"):
            raise BenchError(
                f"{self.name} says that the card has plc_control {str(self.plc_control).lower()}, "
                "but this run needs the opposite. Change the card and the bench file, or give "
                "plc_control a line in `to_card`"
            )
        if plc_control and not self.channel("plc_on"):
            raise BenchError(f"PLC control needs a line for plc_on in `to_card` of {self.name}")
        return replace(self, plc_control=plc_control)

    def as_plain(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> "Bench":
        virtual = plain["virtual"]
        card = virtual and virtual["card"] and VirtualCard(**virtual["card"])
        parts = {
            "channels": tuple(Channel(**channel) for channel in plain["channels"]),
            "duty": Duty(**plain["duty"]),
            "virtual": virtual and VirtualDevice(**{**virtual, "card": card}),
        }
        return cls(**{**plain, **parts})
