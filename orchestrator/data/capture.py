"""Signals over time, from any source."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from contactor_hil.fmus.errors import BadInputError, Place

from .cells import Numbers
from .table import Table
from .unit_names import without_prefix


@dataclass(frozen=True)
class Channel:
    """The time is in seconds, and never falls. NaN is a sample that is missing or over range."""

    name: str
    unit: str
    time: Numbers
    values: Numbers

    def unprefixed(self) -> "Channel":
        unit, power = without_prefix(self.unit)
        return Channel(self.name, unit, self.time, scaled(self.values, power))


def scaled(values: Numbers, power: int) -> Numbers:
    """Dividing by a thousand keeps more numbers short than multiplying by its inverse."""
    return values if not power else values * 10.0**power if power > 0 else values / 10.0**-power


@dataclass
class Capture:
    file: str
    layout: str
    channels: list[Channel]
    notes: list[str] = field(default_factory=list)
    # What it was made from, if that was text or a workbook.
    table: Table | None = None

    def place(self, sample: int | None = None) -> Place:
        if self.table is None:
            return Place(self.file)
        return self.table.header_place if sample is None else self.table.place(sample)

    def refuse_gaps(self, channel: Channel) -> None:
        for index, column in enumerate(self.table.columns if self.table else ()):
            if self.table and column is channel.values:
                self.table.refuse_gaps(index)
        if (gaps := np.flatnonzero(np.isnan(channel.values))).size:
            raise BadInputError(f"{channel.name} has no value at {channel.time[gaps[0]]:g} s")


def check_rising(time: Numbers, place_of: Callable[[int], Place], hint: str = "") -> None:
    if (falls := np.flatnonzero(~(time[1:] >= time[:-1]))).size:
        row = int(falls[0]) + 1
        raise BadInputError(
            f"time goes back, from {time[row - 1]:g} to {time[row]:g}{hint}", place_of(row)
        )


def on_one_time(channels: Iterable[Channel]) -> tuple[Numbers, list[Numbers], bool]:
    """The times of all, each channel at them, and whether any had to be interpolated."""
    listed = list(channels)
    times = list({id(channel.time): channel.time for channel in listed}.values())
    common = max(times, key=len)
    if not all(np.array_equal(time, common) or np.isin(time, common).all() for time in times):
        common = np.unique(np.round(np.concatenate(times), 12))
    own = [channel.time is common or np.array_equal(channel.time, common) for channel in listed]
    columns = [
        c.values
        if same
        else np.interp(np.round(common, 12), np.round(c.time, 12), c.values, np.nan, np.nan)
        for c, same in zip(listed, own, strict=True)
    ]
    varies = (not same and np.ptp(c.values) != 0 for c, same in zip(listed, own, strict=True))
    return common, columns, any(varies)
