"""The winding, for whichever model owns its flux.

    dψ/dt = u - (Rs + Rcoil) i,   ψ >= 0

The diodes block reverse current, so ψ stays at zero while u <= 0.
"""

import math

from .._core.continuous import ContinuousModel
from .._core.variables import Parameter, State

_REFERENCE_TEMPERATURE = 300.15


class Coil(ContinuousModel):
    """The winding's resistance and flux linkage, as a base for the model that integrates them."""

    flux_linkage = State(0.0, "Wb", "flux linkage of the coil", output=True)

    coil_resistance = Parameter(13.2, "Ohm", "resistance of the coil at 27 °C", min=1e-3)
    coil_temperature = Parameter(
        _REFERENCE_TEMPERATURE, "K", "temperature of the coil", min=150, max=600
    )
    temperature_coefficient = Parameter(
        0.003862, "1/K", "relative rise of the resistance", min=0, max=0.006
    )

    _equations = ("outputs", "derivatives", "stops", "events", "flux_rate")

    def live_share(self) -> float:
        """The share of the turns that carry the current."""
        return 1.0

    def loop_resistance(self, series_resistance: float) -> float:
        warming = self.coil_temperature - _REFERENCE_TEMPERATURE
        return series_resistance + self.live_share() * self.coil_resistance * (
            1.0 + self.temperature_coefficient * warming
        )

    def flux_rate(self, voltage: float, series_resistance: float, current: float) -> float:
        rate = voltage - self.loop_resistance(series_resistance) * current
        return max(rate, 0.0) if self.flux_linkage <= 0.0 else rate

    def flux_after(
        self, dt: float, voltage: float, series_resistance: float, current: float, inductance: float
    ) -> float:
        """The flux linkage after `dt`.

        It is exact for a constant incremental inductance, and so stable at any step.
        """
        resistance = self.loop_resistance(series_resistance)
        settled = (voltage * (1.0 / resistance) - current) * inductance
        change = settled * -math.expm1(-dt * resistance / inductance)
        return max(self.flux_linkage + change, 0.0)
