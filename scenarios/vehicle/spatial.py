"""Vectors and rotations as tuples. Angles are roll, pitch and yaw, applied from yaw to roll."""

import math

Vec = tuple[float, float, float]
# The rows of a rotation matrix.
Rotation = tuple[Vec, Vec, Vec]

ZERO = (0.0, 0.0, 0.0)


def add(a: Vec, b: Vec) -> Vec:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


def subtract(a: Vec, b: Vec) -> Vec:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


def scale(factor: float, a: Vec) -> Vec:
    return factor * a[0], factor * a[1], factor * a[2]


def dot(a: Vec, b: Vec) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vec, b: Vec) -> Vec:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def outward(rotation: Rotation, a: Vec) -> Vec:
    """From a body's axes to those that its angles count from."""
    return dot(rotation[0], a), dot(rotation[1], a), dot(rotation[2], a)


def inward(rotation: Rotation, a: Vec) -> Vec:
    return add(add(scale(a[0], rotation[0]), scale(a[1], rotation[1])), scale(a[2], rotation[2]))


def attitude(angles: Vec, rates: Vec) -> tuple[Rotation, Vec]:
    """The rotation, and the angular velocity in the body's axes."""
    sr, cr = math.sin(angles[0]), math.cos(angles[0])
    sp, cp = math.sin(angles[1]), math.cos(angles[1])
    sy, cy = math.sin(angles[2]), math.cos(angles[2])
    rotation = (
        (cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
        (sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr),
        (-sp, cp * sr, cp * cr),
    )
    return rotation, add((rates[0], cr * rates[1], -sr * rates[1]), scale(rates[2], rotation[2]))


def angle_accelerations(up: Vec, rates: Vec, turning: Vec) -> Vec:
    """From the angular acceleration in the body's axes. `up` is its rotation's last row."""
    sp, cp = -up[0], math.sqrt(1.0 - up[0] * up[0])
    sr, cr = up[1] / cp, up[2] / cp
    roll, pitch, yaw = rates
    of_yaw = (turning[1] * sr + turning[2] * cr + pitch * (roll + yaw * sp)) / cp
    of_pitch = turning[1] * cr - turning[2] * sr - roll * yaw * cp
    return turning[0] + of_yaw * sp + yaw * pitch * cp, of_pitch, of_yaw


def spun_up(inertia: Vec, spin: Vec, torque: Vec) -> Vec:
    """The angular acceleration of a body with these principal moments."""
    momentum = (inertia[0] * spin[0], inertia[1] * spin[1], inertia[2] * spin[2])
    free = subtract(torque, cross(spin, momentum))
    return free[0] / inertia[0], free[1] / inertia[1], free[2] / inertia[2]


def carried(spin: Vec, turning: Vec, place: Vec, velocity: Vec) -> Vec:
    """What the rotation of a frame adds to the acceleration of a point that moves in it."""
    return add(cross(turning, place), cross(spin, add(cross(spin, place), scale(2.0, velocity))))


def triple(values: list[float], first: int = 0) -> Vec:
    return values[first], values[first + 1], values[first + 2]


def store(values: list[float], first: int, a: Vec) -> None:
    values[first], values[first + 1], values[first + 2] = a
