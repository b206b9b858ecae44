"""What a product is rated for and must meet. The defaults are those of the AF370, 100-250 V."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import structs

from contactor_hil.fmus import units
from contactor_hil.fmus.errors import BadInputError, Place, located

from ..files.document import Text
from ..files.quantities import quantity, unit_of
from ..files.schema import BOOKKEEPING
from .rating_keys import LimitKeys, with_unit

# The lowest and the highest rated voltage.
Rated = tuple[float, float]

USUAL_RATED: Rated = (100.0, 250.0)
USUAL_LIMITS = {
    key.name: Text(key.default, Place(f"the default {key.name}"))
    for key in structs.fields(LimitKeys)
    if key.name not in BOOKKEEPING
}
# The metric that each of these limits bounds.
LIMITED_METRICS = {
    **{f"max_{name}": name for name in ("closing_time", "opening_time", "hold_power")},
    "max_pull_in_energy": "pull_in_energy",
    "max_current": "peak_current",
}


@dataclass(frozen=True)
class Phases:
    """What the metrics assume of an operation. See `MetricKeys`."""

    settling_time: float = 10e-3
    hold_delay: float = 100e-3
    # In percent.
    hold_share: float = 25.0


@dataclass(frozen=True)
class Ratings:
    """What a contactor file states. The rest takes its default."""

    rated: Rated | None = None
    limits: Mapping[str, Text] = field(default_factory=dict)
    phases: Phases = Phases()


def read_rated(lowest: Text, highest: Text) -> Rated:
    with located(lowest.place, "rated"):
        low, high = (float(quantity(t.value, "V", units.parse("V"))) for t in (lowest, highest))
        if not 0 < low <= high:
            raise BadInputError("the range must rise, and lie above zero")
    return low, high


def check_limit(name: str, text: Text) -> None:
    """Checks a value for a limit that does not come from a contactor file."""
    with located(text.place, name):
        usual = unit_of(USUAL_LIMITS[name].value)
        with_unit("K" if usual == "degC" else usual, text.value)


def refuse_crossed_limits(limits: Mapping[str, Text]) -> None:
    for lower in (name for name in limits if name.startswith("min_")):
        if upper := limits.get(f"max_{lower[4:]}"):
            unit = unit_of(upper.value)
            low, high = (quantity(t.value, unit, units.parse(unit)) for t in (limits[lower], upper))
            if low > high:
                raise BadInputError(f"{lower} is above max_{lower[4:]}", limits[lower].place)


def range_text(rated: Rated) -> str:
    return f"{rated[0]:g} V to {rated[1]:g} V"
