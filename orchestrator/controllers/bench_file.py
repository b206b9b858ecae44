"""Reads a bench file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contactor_hil.adapters.daq.runtime.bench import GROUPS, Bench, VirtualDevice
from contactor_hil.fmus.errors import BadInputError, Place, Problems, located, shown

from ..files.document import Node, Text, read_versioned
from ..files.quantities import choice, quantity, seconds, truth
from ..files.shipped import find_file, shipped_benches
from ..files.text_files import TRUTH, shown_path
from .bench_channels import analog_input_name, read_channels

FORMAT = 1
MOST_STALLS = 1000
_SECTIONS = ("to_card", "from_card", "virtual")
_KEYS = (
    *("format", "description", "bench", "device", "timing", "wait", "watchdog", "plc_control"),
    *("loopback_input", *_SECTIONS),
)
_VIRTUAL_KEYS = (
    *("product", "driver_latency", "shortest_pulse", "pause_trigger", "counter_start", "stalls"),
    *("unplug_at", "state"),
)
_LONGEST_TIME = 10**6


@dataclass(frozen=True)
class BenchFile:
    bench: Bench
    description: str
    # What each further channel is connected to.
    signals: dict[str, Text]
    files: list[Path]


class _Merged:
    """A file's fields over those of the bench that it starts from, section entry by entry."""

    def __init__(self) -> None:
        self.fields: dict[str, Node] = {}
        self.sections: dict[str, dict[str, Node]] = {}
        self.files: list[Path] = []
        self.folders: dict[str, Path] = {}

    def add(self, text: str, folder: Path, including: tuple[Path, ...] = ()) -> Place:
        file = find_file(text, folder, "bench", shipped_benches())
        if file.resolve() in including:
            raise BadInputError(f"the bench {shown(text)} starts from itself")
        if len(including) > 20:
            raise BadInputError("more than 20 files start from one another")
        root, fields = read_versioned(file, "a bench file", FORMAT, _KEYS)
        if "bench" in fields:
            with located(fields["bench"].place):
                base = fields["bench"].text("bench").value
                self.add(base, file.parent, (*including, file.resolve()))
        self.files.append(file)
        self.folders[root.place.source] = file.parent
        self.fields.update(fields)
        for key in (key for key in _SECTIONS if key in fields):
            self._add_section(key, fields[key])
        return root.place

    def _add_section(self, key: str, node: Node) -> None:
        if key == "virtual" and not node.is_mapping:
            with located(node.place, key):
                if truth(node.text(key).value):
                    self.sections.setdefault(key, {})
                else:
                    self.sections.pop(key, None)
            return
        entries = node.fields(key, _VIRTUAL_KEYS) if key == "virtual" else node.entries(key)
        merged = {**self.sections.get(key, {}), **entries}
        self.sections[key] = {name: entry for name, entry in merged.items() if not entry.is_empty}


def read_bench(text: str) -> BenchFile:
    """`text` is a file, or the name of a shipped bench."""
    merged = _Merged()
    place, fields, problems = merged.add(text, Path()), merged.fields, Problems()
    if "device" not in fields:
        raise BadInputError("a bench file needs `device`, such as `device: Dev1`", place)
    options: dict[str, Any] = {}
    for key, node in fields.items():
        if key not in ("format", "description", "bench", *_SECTIONS):
            with problems.collect(node.place, key):
                options[key] = _option(key, node.text(key).value)
    if "virtual" in merged.sections:
        options["virtual"] = _virtual(merged, problems)
    with problems.collect(place):
        sides = (merged.sections.get(key, {}) for key in ("to_card", "from_card"))
        channels, duty, signals = read_channels(*sides)
    problems.raise_any()
    channels.sort(key=lambda channel: GROUPS.index(channel.group))
    name = text if text in shipped_benches() else shown_path(merged.files[-1])
    about = fields.get("description")
    return BenchFile(
        Bench(name=name, channels=tuple(channels), duty=duty, **options),
        about.text("description").value if about and not about.is_empty else "",
        signals,
        merged.files,
    )


def _option(key: str, text: str) -> object:
    if key == "device":
        if (
            len(text) > 200
            or not text.replace("-", "_").replace("_", "").isalnum()
            or not text.isascii()
        ):
            raise BadInputError(f"{shown(text)} is not a device name, such as Dev1")
        return text
    if key == "timing":
        return choice(text, "timing", ("auto", "hardware", "software"))
    if key == "wait":
        return choice(text, "way to wait", ("interrupt", "poll"))
    if key == "loopback_input":
        return analog_input_name(text)
    if key == "plc_control":
        return truth(text)
    if TRUTH.get(text.lower()) == 0.0:
        return None
    if not 0.001 <= (timeout := float(seconds(text))) <= 30:
        raise BadInputError(f"{shown(text)} is outside the range of 1 ms to 30 s, and is not `off`")
    return timeout


def _virtual(merged: _Merged, problems: Problems) -> VirtualDevice:
    options: dict[str, Any] = {}
    for key, node in merged.sections["virtual"].items():
        with problems.collect(node.place, key):
            if key == "stalls":
                options[key] = _stalls(node)
            elif key == "state":
                options[key] = str(merged.folders[node.place.source] / node.text(key).value)
            else:
                options[key] = _virtual_option(key, node.text(key).value)
    return VirtualDevice(**options)


def _virtual_option(key: str, text: str) -> object:
    if key == "product":
        return choice(text, "product", ("pcie", "usb"))
    if key == "pause_trigger":
        return truth(text)
    if key != "counter_start":
        return _time(text)
    count = quantity(text, "", None)
    if count.denominator != 1 or not 0 <= count < 2**32:
        raise BadInputError(f"{shown(text)} is not a whole number from 0 to {2**32 - 1}")
    return int(count)


def _time(text: str) -> float:
    if (time := float(seconds(text))) > _LONGEST_TIME:
        raise BadInputError(f"{shown(text)} is longer than the limit of {_LONGEST_TIME} s")
    return time


def _stalls(node: Node) -> tuple[tuple[float, float], ...]:
    items, stalls = node.items("stalls"), []
    if len(items) > MOST_STALLS:
        raise BadInputError(f"there can be {MOST_STALLS} at most")
    for item in items:
        fields = item.fields("a stall", ("at", "for"))
        with located(item.place):
            if len(fields) != 2:
                raise BadInputError("a stall needs `at` and `for`")
            start, length = (_time(fields[key].text(key).value) for key in ("at", "for"))
        stalls.append((start, length))
    return tuple(stalls)
