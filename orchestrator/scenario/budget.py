"""How late a real-time run may be, and still count."""

import math
from dataclasses import dataclass

from contactor_hil.fmus.errors import BadInputError, Problems, shown

from ..files.document import Text
from ..files.quantities import quantity, seconds

DEFAULT_SHARE = 0.05
# A card runs on while the loop stalls. Without one, a stall changes no result.
DEFAULT_LATENESS_ON_A_BENCH = 10e-3


@dataclass(frozen=True)
class Budget:
    """The overruns, and the lateness in seconds, that a real-time run is allowed."""

    # Of the steps, unless there is a count.
    share: float = DEFAULT_SHARE
    count: int | None = None
    lateness: float | None = None

    def overruns_allowed(self, steps: int) -> int:
        return math.floor(self.share * steps + 1e-9) if self.count is None else self.count


def resolve_budget(
    options: dict[str, Text], step: float, has_bench: bool, problems: Problems
) -> Budget:
    share, count = DEFAULT_SHARE, None
    lateness = max(DEFAULT_LATENESS_ON_A_BENCH, 2 * step) if has_bench else None
    if text := options.get("overrun_budget"):
        with problems.collect(text.place, "overrun_budget"):
            number = quantity(text.value, "", None)
            if text.value.endswith("%") and 0 <= number <= 1:
                share = float(number)
            elif number >= 0 and number.denominator == 1 and not text.value.endswith("%"):
                count = int(number)
            else:
                raise BadInputError(
                    f"{shown(text.value)} is neither a count, such as 10, nor a share of the "
                    "steps, such as 0.5 %"
                )
    if text := options.get("lateness_limit"):
        with problems.collect(text.place, "lateness_limit"):
            lateness = float(seconds(text.value))
    return Budget(share, count, lateness)
