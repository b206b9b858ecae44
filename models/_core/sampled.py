"""Models that run at a fixed period, whatever the communication step."""

from .model import Model
from .variables import Local, Parameter

# As a share of the period: a sample this close to the end of a step belongs to the next one.
_ROUNDING = 1e-4


class SampledModel(Model):
    """Calls `sample` once for every period that starts within a step, on held inputs."""

    period = Parameter(1e-3, "s", "time between samples", min=1e-9, tunable=False)

    step_solves_equations = True

    _first_sample_time = Local(0.0, "s", "time of the first sample")
    _samples_taken = Local(0, "", "samples so far")

    def sample(self) -> None:
        """Read the inputs and assign the outputs, once."""

    def step(self, dt: float) -> None:
        last = self.time + dt - _ROUNDING * self.period
        while self._next_event_time() < last:
            self.time = self._next_event_time()
            self.sample()
            self._samples_taken += 1
        self.outputs()

    def _handle_event(self) -> None:
        while self._next_event_time() <= self.time + _ROUNDING * self.period:
            self.sample()
            self._samples_taken += 1

    def _next_event_time(self) -> float:
        return self._first_sample_time + self._samples_taken * self.period

    def _arm(self) -> None:
        self._first_sample_time = self.time
