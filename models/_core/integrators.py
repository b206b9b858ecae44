"""The methods of integration. Each leaves the model where one step from `before` ends.

They are written in the translatable subset, so the Python class and its C run the same algorithm.
"""

import math
from typing import TYPE_CHECKING

from .linear import invert, multiply

if TYPE_CHECKING:
    from .continuous import ContinuousModel

# The Rosenbrock method keeps a full matrix on the stack.
MOST_IMPLICIT_STATES = 200
# Makes the Rosenbrock method L-stable, and keeps its inner stage from overshooting.
GAMMA = 1.0 + math.sqrt(0.5)
# The share of a value's size by which it is changed to find a derivative.
NUDGE = 1e-7


def euler(model: "ContinuousModel", before: list[float], start: float, length: float) -> None:
    slopes = [0.0] * len(before)
    model._first_slopes(slopes, before, start)
    model._move(before, start, slopes, length)


def symplectic_euler(
    model: "ContinuousModel", before: list[float], start: float, length: float
) -> None:
    """Each body moves with the velocity that it has after the step."""
    slopes = [0.0] * len(before)
    model._first_slopes(slopes, before, start)
    for position, velocity in model._body_slots:
        slopes[position] += length * slopes[velocity]
    model._move(before, start, slopes, length)


def heun(model: "ContinuousModel", before: list[float], start: float, length: float) -> None:
    k1, k2 = [0.0] * len(before), [0.0] * len(before)
    resting = model._first_slopes(k1, before, start)
    model._move(before, start, k1, length)
    model._slopes(k2, resting)
    for k in range(len(before)):
        k1[k] = 0.5 * (k1[k] + k2[k])
    model._move(before, start, k1, length)


def rk4(model: "ContinuousModel", before: list[float], start: float, length: float) -> None:
    size = len(before)
    k1, k2, k3, k4 = [0.0] * size, [0.0] * size, [0.0] * size, [0.0] * size
    resting = model._first_slopes(k1, before, start)
    model._move(before, start, k1, 0.5 * length)
    model._slopes(k2, resting)
    model._move(before, start, k2, 0.5 * length)
    model._slopes(k3, resting)
    model._move(before, start, k3, length)
    model._slopes(k4, resting)
    for k in range(size):
        k1[k] = (k1[k] + 2.0 * (k2[k] + k3[k]) + k4[k]) * (1.0 / 6.0)
    model._move(before, start, k1, length)


def rosenbrock(model: "ContinuousModel", before: list[float], start: float, length: float) -> None:
    """ROS2 of Verwer, Spee, Blom and Hundsdorfer (1999): of second order with any Jacobian."""
    size = len(before)
    slopes, k1, k2 = [0.0] * size, [0.0] * size, [0.0] * size
    matrix, swaps = [0.0] * (size * size), [0] * size
    resting = model._first_slopes(slopes, before, start)
    for slot, nominal in enumerate(model._state_nominals):
        k1[slot] = model._jacobian_nudge() * max(abs(before[slot]), nominal)
    for column in range(size):
        kept = before[column]
        before[column] += k1[column]
        model._move(before, start, slopes, 0.0)
        before[column] = kept
        model._slopes(k2, resting)
        for row in range(size):
            matrix[row * size + column] = GAMMA * length * (slopes[row] - k2[row]) / k1[column]
        matrix[column * size + column] += 1.0
    is_regular = invert(matrix, 0, size, swaps)
    if not is_regular:
        raise ArithmeticError("a mode grows too fast for this internal_step")
    multiply(k1, matrix, slopes, size)
    model._move(before, start, k1, length)
    model._slopes(slopes, resting)
    for k in range(size):
        slopes[k] -= 2.0 * k1[k]
    multiply(k2, matrix, slopes, size)
    for k in range(size):
        k1[k] = 1.5 * k1[k] + 0.5 * k2[k]
    model._move(before, start, k1, length)
    model._keep_resting(resting)


INTEGRATORS = {
    "euler": euler,
    "symplectic-euler": symplectic_euler,
    "heun": heun,
    "rk4": rk4,
    "rosenbrock": rosenbrock,
}
