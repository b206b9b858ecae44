"""The steps that each integrator can take, from a model's Jacobians along a run."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from contactor_hil.models._core.integrators import GAMMA

from .probe import Array

# A mode with less damping than this is undamped. Euler's and Heun's methods let it grow at any
# step, but slowly, so it sets a limit of accuracy.
LEAST_DAMPING = 0.01
ERROR_PER_PERIOD = 0.01
# A condition lasts if it holds for this share of the run. An impact is over too soon to blow up.
LASTING_SHARE = 0.01

# What one step multiplies a mode by, as a function of the step times its eigenvalue.
_AMPLIFICATION: dict[str, Callable[[Any], Any]] = {
    "euler": lambda z: 1 + z,
    "heun": lambda z: 1 + z + z**2 / 2,
    "rk4": lambda z: 1 + z + z**2 / 2 + z**3 / 6 + z**4 / 24,
    "rosenbrock": lambda z: (1 + (1 - 2 * GAMMA) * z) / (1 - GAMMA * z) ** 2,
    # For an undamped body.
    "symplectic-euler": lambda z: np.exp(2 * np.arcsinh(z / 2)),
}


class Limit(NamedTuple):
    """A step, which may be infinite, and the sample and eigenvalue that set it."""

    step: float
    sample: int
    eigenvalue: complex


def damping_of(eigenvalues: Any) -> Any:
    return -eigenvalues.real / np.maximum(abs(eigenvalues), 1e-300)


def _largest(holds: Callable[[Any], Any], high: Any, halvings: int = 30) -> Any:
    low = 0.0 * high
    for _ in range(halvings):
        middle = 0.5 * (low + high)
        is_good = holds(middle)
        low, high = np.where(is_good, middle, low), np.where(is_good, high, middle)
    return low


@dataclass
class Spectrum:
    """A model's Jacobians at samples along a run, with their eigenvalues."""

    jacobians: Array
    # The slots of each body's position and velocity.
    bodies: Sequence[tuple[int, int]]

    def __post_init__(self) -> None:
        self.eigenvalues = np.linalg.eigvals(self.jacobians).astype(complex)
        self._sizes = np.maximum(abs(self.eigenvalues), 1e-300)
        self._damping = damping_of(self.eigenvalues)
        # Slower than this is the rounding of a mode that stands still.
        self._moves = self._sizes > 1e-6 * self._sizes.max() + 1e-200

    def stable_steps(self, integrator: str) -> Array:
        """Return the integrator's longest stable step for each sample and mode."""
        if integrator == "rosenbrock":
            reach: Any = np.inf
        elif integrator == "symplectic-euler":
            # Exact for one body by itself, and refined where it counts.
            reach = np.where(
                self.eigenvalues.imag, 2 * (np.hypot(1, self._damping) - self._damping), 2
            )
        else:
            directions, grown = self.eigenvalues / self._sizes, _AMPLIFICATION[integrator]
            reach = _largest(lambda r: abs(grown(r * directions)) <= 1, 3.5 + 0 * self._sizes)
        return np.where(self._moves & (self._damping >= LEAST_DAMPING), reach / self._sizes, np.inf)

    def stability(self, integrator: str, lasting: bool = True) -> Limit:
        limit = self._limit(self.stable_steps(integrator), lasting)
        if integrator != "symplectic-euler" or math.isinf(limit.step):
            return limit
        jacobian, growth = self.jacobians[limit.sample], self.eigenvalues[limit.sample].real.max()
        ahead = np.zeros_like(jacobian)
        for position, velocity in self.bodies:
            ahead[position] = jacobian[velocity]

        def decays(step: Any) -> Any:
            matrix = np.eye(len(jacobian)) + step * jacobian + step**2 * ahead
            return abs(np.linalg.eigvals(matrix)).max() <= 1.001 * np.exp(
                min(step * max(growth, 0), 9)
            )

        return limit._replace(step=float(_largest(decays, 2 * limit.step, 10)))

    def accuracy(self, integrator: str) -> Limit:
        """Return the step at which the fastest undamped mode is off by 1% after each period."""
        grown = _AMPLIFICATION[integrator]
        reach = _largest(
            lambda y: abs(np.log(grown(1j * y)) - 1j * y) * 2 * np.pi / y <= ERROR_PER_PERIOD, 1.9
        )
        is_undamped = self._moves & (abs(self._damping) < LEAST_DAMPING)
        return self._limit(np.where(is_undamped, reach / self._sizes, np.inf), True)

    def _limit(self, steps: Array, lasting: bool) -> Limit:
        each = steps.min(axis=1)
        sample = lasting_sample(each) if lasting else int(each.argmin())
        mode = int(steps[sample].argmin())
        return Limit(float(each[sample]), sample, complex(self.eigenvalues[sample, mode]))


def lasting_sample(steps: Array) -> int:
    """Return the sample with the shortest step, ignoring steps that are short only briefly."""
    windows = sliding_window_view(steps, min(max(round(LASTING_SHARE * len(steps)), 2), len(steps)))
    first = int(windows.max(axis=1).argmin())
    return first + int(windows[first].argmax())
