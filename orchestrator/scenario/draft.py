"""A scenario as written: its files read and merged, but no name checked against an FMU yet."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from contactor_hil.adapters.daq.runtime.bench import Bench
from contactor_hil.fmus.description import Fmu
from contactor_hil.fmus.errors import BadInputError, Place, shown
from contactor_hil.fmus.sources import Source

from ..files.document import Text

if TYPE_CHECKING:
    from ..captures.capture import Capture
    from ..product.magnet_section import Magnet

DEFAULT_SYSTEM = "contactor"
# The component whose place a bench takes.
SOCKET = "controller"
MOST_COMPONENTS = 1000
_LONGEST_FILLED = 10_000


@dataclass(frozen=True)
class ComponentDraft:
    source: Source
    place: Place
    # Such as `step` and `solver`; see `ComponentKeys`.
    options: dict[str, Text] = field(default_factory=dict)
    # From our name for a port to its `name`, and any `gain`, `offset`, `unit` or `invert`.
    ports: dict[str, dict[str, Text]] = field(default_factory=dict)
    # The model that the system's connections, roles and plots were written for.
    replaced: Source | None = None


@dataclass(frozen=True)
class Transformation:
    """target = gain * source + offset, units included, unless the mapping has the source."""

    gain: float = 1.0
    offset: float = 0.0
    mapping: tuple[tuple[float, float], ...] = ()

    @cached_property
    def _targets(self) -> dict[float, float]:
        return dict(self.mapping)

    def __call__(self, value: float) -> float:
        return self._targets.get(value, self.gain * value + self.offset)

    def then(self, other: "Transformation") -> "Transformation":
        reaching = ((mapped - self.offset) / (self.gain or 1.0) for mapped, _ in other.mapping)
        special = {*(source for source, _ in self.mapping), *reaching}
        return Transformation(
            other.gain * self.gain,
            other.gain * self.offset + other.offset,
            tuple((source, other(self(source))) for source in sorted(special)),
        )


@dataclass(frozen=True)
class ConnectionDraft:
    source: str
    target: str
    place: Place
    # None converts between the two variables' units.
    transformation: Transformation | None = None


@dataclass(frozen=True)
class EventDraft:
    place: Place
    options: dict[str, Text]
    settings: dict[str, Text]


@dataclass
class InputsDraft:
    file: Path
    sheet: str | None = None
    # For each variable. Without any, the channels' names are those of variables.
    formulas: dict[str, Text] = field(default_factory=dict)
    shift: Text | None = None
    bridges_gaps: bool = False
    # It is read once, however many runs use it.
    capture: "Capture | None" = None


@dataclass
class Product:
    """What a contactor file holds."""

    name: str
    file: Path
    settings: dict[str, Text]
    # Further values, for when one of these models is in use.
    variants: dict[str, dict[str, Text]]
    magnet: "Magnet | None" = None
    # The components that the system had then.
    written_for: list[str] = field(default_factory=list)


@dataclass
class Draft:
    name: str
    file: Path
    place: Place
    description: str = ""
    has_base: bool = False
    components: dict[str, ComponentDraft] = field(default_factory=dict)
    connections: list[ConnectionDraft] = field(default_factory=list)
    order: list[Text] = field(default_factory=list)
    # algorithm, step, stop, timeout, the limits on lateness, and record.every
    options: dict[str, Text] = field(default_factory=dict)
    settings: dict[str, Text] = field(default_factory=dict)
    roles: dict[str, Text] = field(default_factory=dict)
    plots: dict[str, list[Text]] = field(default_factory=dict)
    inputs: InputsDraft | None = None
    events: list[EventDraft] = field(default_factory=list)
    recorded: list[Text] | None = None
    expectations: dict[str, tuple[Place, dict[str, Text]]] = field(default_factory=dict)
    files: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_realtime: bool = False
    bench: Bench | None = None
    # What runs behind a virtual bench.
    card: ComponentDraft | None = None
    product: Product | None = None
    # What `$name` stands for.
    parameters: dict[str, Text] = field(default_factory=dict)
    # Copies share this, so that each source is built once, and stays as it was then.
    built: dict[Source, Fmu] = field(default_factory=dict)

    def copy(self) -> "Draft":
        """With components, values and expectations of its own."""
        parts = ("components", "options", "settings", "parameters", "expectations")
        return replace(self, **{part: getattr(self, part).copy() for part in parts})

    def with_parameters_filled(self) -> "Draft":
        def filled(texts: dict[str, Text]) -> dict[str, Text]:
            return {name: self._filled(text) for name, text in texts.items()}

        return replace(
            self,
            options=filled(self.options),
            settings=filled(self.settings),
            events=[
                EventDraft(e.place, filled(e.options), filled(e.settings)) for e in self.events
            ],
            expectations={n: (at, filled(limits)) for n, (at, limits) in self.expectations.items()},
        )

    def _filled(self, text: Text) -> Text:
        if text.value.startswith("$") and text.value[1:] in self.parameters:
            return self.parameters[text.value[1:]]
        for name in re.findall(r"\$(\w+)", text.value) if "$" in text.value else ():
            if given := self.parameters.get(name):
                text = Text(text.value.replace(f"${name}", given.value, 1), given.place)
                if len(text.value) > _LONGEST_FILLED:
                    raise BadInputError(
                        f"with ${name} filled in, {shown(text.value)} is longer than the limit of "
                        f"{_LONGEST_FILLED:,} characters",
                        text.place,
                    )
        return text

    def assign(self, name: str, text: Text) -> None:
        (self.parameters if name in self.parameters else self.settings)[name] = text

    def use(self, name: str, source: Source, place: Place) -> None:
        """A swap keeps the step and the thread. Its solver and ports belonged to the old model."""
        earlier = self.components.get(name)
        if earlier is None:
            self.components[name] = ComponentDraft(source, place)
            return
        kept = {
            key: value for key, value in earlier.options.items() if key in ("step", "own_thread")
        }
        self.components[name] = ComponentDraft(
            source, place, kept, {}, earlier.replaced or earlier.source
        )

    def is_swapped(self, name: str) -> bool:
        return name in self.components and self.components[name].replaced is not None

    def leave_out(self, name: str) -> list[str]:
        """Remove a component and all that the scenario says about it, and tell which events go."""
        self.remove(name)
        self.recorded = self.recorded and [
            s for s in self.recorded if not s.value.startswith(f"{name}.")
        ]
        self.expectations = {
            k: v for k, v in self.expectations.items() if not k.startswith(f"{name}.")
        }
        kept, gone = [], []
        for event in self.events:
            condition = (
                event.options["when"].value.removeprefix("not ").strip()
                if "when" in event.options
                else ""
            )
            settings = {k: v for k, v in event.settings.items() if not k.startswith(f"{name}.")}
            if settings != event.settings or condition.startswith(f"{name}."):
                gone.append(f"What the event at {event.place} has to do with {name}.")
            if settings and not condition.startswith(f"{name}."):
                kept.append(EventDraft(event.place, event.options, settings))
        self.events = kept
        return gone

    def remove(self, name: str) -> None:
        def stays(signal: str) -> bool:
            return signal.partition(".")[0] != name

        del self.components[name]
        self.connections = [c for c in self.connections if stays(c.source) and stays(c.target)]
        self.order = [entry for entry in self.order if entry.value != name]
        self.settings = {signal: value for signal, value in self.settings.items() if stays(signal)}
        self.roles = {role: signal for role, signal in self.roles.items() if stays(signal.value)}
        for signals in self.plots.values():
            signals[:] = [signal for signal in signals if stays(signal.value)]
