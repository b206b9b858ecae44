"""Reads the channels of a bench file."""

import difflib
import keyword
import re
from dataclasses import replace
from typing import Any

from contactor_hil.adapters.daq.assembly import DaqAdapter
from contactor_hil.adapters.daq.runtime.bench import (
    ANALOG_IN,
    ANALOG_OUT,
    DIGITAL_IN,
    DIGITAL_OUT,
    DUTY_METHODS,
    MOST_CHANNELS,
    PWM_LEVEL,
    SUPPLY,
    Channel,
    Duty,
)
from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place, Problems, located, shown, unknown

from ..files.document import Node, Text
from ..files.quantities import choice, quantity, seconds, truth

_TO_CARD = {"v_mon": False, "i_mon": False, SUPPLY: True, "plc_on": True, "plc_control": True}
_FROM_CARD = {"release": True}
_REQUIRED = (("to_card", ("v_mon", "i_mon", SUPPLY)), ("from_card", ("duty", "release")))
_SCALING = ("gain", "offset", "min", "max")
_KEYS = {
    ANALOG_OUT: (*_SCALING, "safe", "threshold", "invert"),
    DIGITAL_OUT: ("safe", "threshold", "invert"),
    ANALOG_IN: (*_SCALING, "terminals", "threshold", "invert"),
    DIGITAL_IN: ("invert",),
}
_DUTY_KEYS = ("channel", "method", "counters", "invert", "level", "longest_period")
_LINE = r"port\d{1,2}/line\d{1,2}"


def read_channels(
    to_card: dict[str, Node], from_card: dict[str, Node]
) -> tuple[list[Channel], Duty, dict[str, Text]]:
    """The channels, the PWM input, and the signal that each further channel is connected to."""
    if len(to_card) + len(from_card) > MOST_CHANNELS - 1:
        raise BadInputError(f"a bench has at most {MOST_CHANNELS - 1} channels")
    problems, signals = Problems(), {}
    channels: list[Channel] = []
    for is_output, entries in ((True, to_card), (False, from_card)):
        for name, node in entries.items():
            with problems.collect(node.place, name):
                if name == "duty" and not is_output:
                    duty = _duty(node, channels)
                    continue
                if not is_output and name in to_card:
                    raise BadInputError("this name is in `to_card` too")
                channel, signal = _channel(name, node, is_output)
                channels.append(channel)
                signals.update({name: signal} if signal else {})
    for (side, names), entries in zip(_REQUIRED, (to_card, from_card), strict=True):
        if missing := [name for name in names if name not in entries]:
            with problems.collect():
                raise BadInputError(f"`{side}` lacks {', '.join(missing)}")
    problems.raise_any()
    _refuse_shared_pins(channels, duty)
    return channels, duty, signals


def analog_input_name(text: str) -> str:
    return _matching(text, r"ai\d{1,3}", "an analog input, such as ai0")


def _matching(text: str, pattern: str, what: str) -> str:
    if not re.fullmatch(pattern, text.lower(), re.ASCII):
        has_device = re.fullmatch(pattern, text.lower().lstrip("/").partition("/")[2], re.ASCII)
        without = ", without the device's name" if has_device else ""
        raise BadInputError(f"{shown(text)} is not {what}{without}")
    return text.lower()


def _fields(node: Node, name: str) -> dict[str, Node]:
    fields = node.entries(name) if node.is_mapping else {"channel": node}
    if "channel" not in fields:
        raise BadInputError("it needs `channel`")
    return fields


def _channel(name: str, node: Node, is_output: bool) -> tuple[Channel, Text | None]:
    fields, ports = _fields(node, name), _TO_CARD if is_output else _FROM_CARD
    analog, digital = (ANALOG_OUT, DIGITAL_OUT) if is_output else (ANALOG_IN, DIGITAL_IN)
    what = f"a channel such as {analog}0 or port0/line1"
    physical = _matching(
        fields["channel"].text("channel").value, rf"{analog}\d{{1,3}}|{_LINE}", what
    )
    group = digital if physical.startswith("port") else analog
    if node.is_mapping:
        further = () if name in ports else ("signal", "unit")
        node.fields(f"the channel {physical}", ("channel", *_KEYS[group], *further))
    texts = {key: entry.text(key) for key, entry in fields.items()}
    if name not in ports:
        _check_further_name(name, ports, is_output and "signal" not in texts)
    has_threshold = "threshold" in texts
    if is_output:
        is_logic = ports.get(name, group == digital and not has_threshold)
    else:
        is_logic = group == digital or has_threshold
    if name in ports and is_logic != ports[name]:
        raise BadInputError("a line that is read by an analog input needs `threshold`")
    if group == digital and name in ports and not ports[name]:
        raise BadInputError("this signal needs an analog output, such as ao0")
    if name == SUPPLY and group != digital:
        raise BadInputError("the supply needs a digital line, since only those have a watchdog")
    if name == SUPPLY and "safe" in texts and truth(texts["safe"].value):
        raise BadInputError("the supply is safe when off. For an active-low switch, use `invert`")
    if "invert" in texts and not (is_logic or has_threshold):
        raise BadInputError(
            "`invert` is for logic signals; use a negative `gain`", texts["invert"].place
        )
    unit = texts["unit"].value if "unit" in texts else "V" if name in ports or not is_output else ""
    low, high = (0.0, 3.3) if is_output else (-10.0, 10.0)
    gain = 3.3 if is_output and (is_logic or has_threshold) else 1.0
    channel = Channel(
        name, group, physical, is_logic, unit, gain, min=low, max=high, place=str(node.place)
    )
    return _with_options(channel, texts), texts.get("signal")


def _check_further_name(name: str, ports: dict[str, bool], lacks_signal: bool) -> None:
    if not re.fullmatch(r"[A-Za-z]\w{0,59}", name, re.ASCII) or keyword.iskeyword(name):
        raise BadInputError("a name holds letters, digits and _, and starts with a letter")
    if hasattr(DaqAdapter, name) or name in ("der", "derivatives", "stops", "events", "sample"):
        raise BadInputError("this name has another meaning in the adapter")
    if close := difflib.get_close_matches(name.lower(), [*ports, "duty"], n=1, cutoff=0.85):
        raise BadInputError(f"this would be a further channel. Did you mean {close[0]!r}?")
    if lacks_signal:
        raise BadInputError(f"{unknown('port', name, ports)}. A further channel needs `signal`")


def _with_options(channel: Channel, texts: dict[str, Text]) -> Channel:
    options: dict[str, Any] = {}
    is_analog = channel.group in (ANALOG_OUT, ANALOG_IN)
    for key, text in texts.items():
        with located(text.place, key):
            if key == "unit":
                units.parse(text.value)
            elif key == "invert" or (key == "safe" and not is_analog):
                options[key] = truth(text.value)
            elif key == "terminals":
                options[key] = choice(text.value, "terminal configuration", ("rse", "nrse", "diff"))
            elif key == "gain":
                options[key] = float(quantity(text.value, "", None))
            elif key not in ("channel", "signal"):
                unit = channel.unit if key == "threshold" else "V"
                options[key] = float(quantity(text.value, unit, units.parse(unit)))
    channel = replace(channel, **options)
    if not is_analog:
        return replace(channel, safe=float(bool(channel.safe) != channel.invert))
    if not channel.gain:
        raise BadInputError("`gain` cannot be zero")
    if not channel.min < channel.max:
        raise BadInputError(f"`min`, {channel.min:g} V, must be below `max`, {channel.max:g} V")
    if channel.is_output and "safe" not in texts and channel.invert:
        channel = replace(channel, safe=channel.gain + channel.offset)
    if channel.is_output and not channel.min <= channel.safe <= channel.max:
        raise BadInputError(
            f"`safe`, {channel.safe:g} V, must lie within {channel.min:g} V to {channel.max:g} V"
        )
    return channel


def _duty(node: Node, channels: list[Channel]) -> Duty:
    """Adds the line that the pulse method needs to the channels."""
    fields = _fields(node, "duty")
    if node.is_mapping:
        node.fields("duty", _DUTY_KEYS)
    options: dict[str, Any] = {"place": str(node.place)}
    for key, entry in fields.items():
        with located(entry.place, "" if entry is node else key):
            if key == "counters":
                what = "a counter, such as ctr0"
                options[key] = tuple(
                    _matching(t.value, r"ctr\d{1,2}", what) for t in entry.texts(key)
                )
                continue
            text = entry.text(key).value
            if key == "channel":
                options["terminal"] = _matching(
                    text, r"pfi\d{1,2}", "a terminal, such as PFI0"
                ).upper()
            elif key == "level":
                line = _matching(text, _LINE, "a line, such as port0/line3")
                channels.append(Channel(PWM_LEVEL, DIGITAL_IN, line, True, place=str(entry.place)))
            elif key == "method":
                options[key] = choice(text, "method", ("auto", *DUTY_METHODS))
            else:
                options[key] = truth(text) if key == "invert" else min(float(seconds(text)), 10.0)
    duty = Duty(**options)
    needed = 3 if duty.method == "pulse" else 2
    if len(set(duty.counters[:needed])) < needed:
        raise BadInputError(f"the method {duty.method} needs {needed} different `counters`")
    if ("level" in fields) != (duty.method == "pulse"):
        raise BadInputError(
            "the method pulse, and no other, needs `level`: a line that the PWM is wired to as well"
        )
    return duty


def _refuse_shared_pins(channels: list[Channel], duty: Duty) -> None:
    """On an X Series device, PFI0 to PFI15 are the lines of ports 1 and 2."""
    port, line = divmod(int(duty.terminal[3:]), 8)
    users = {f"port{port + 1}/line{line}": f"duty (as {duty.terminal})"}
    for channel in sorted(channels, key=lambda channel: channel.name == PWM_LEVEL):
        name = "the duty's level" if channel.name == PWM_LEVEL else channel.name
        user = users.setdefault(re.sub(r"(?<=\D)0+(?=\d)", "", channel.physical), name)
        if user != name and not (channel.name == PWM_LEVEL and user.startswith("duty (")):
            raise BadInputError(
                f"{name} and {user} both use {channel.physical}", Place(channel.place)
            )
