"""Models that use every construct of the translatable subset."""

import math
from enum import IntEnum
from math import tanh
from typing import NamedTuple

from contactor_hil.models import (
    Input,
    Local,
    Matrix,
    Model,
    Output,
    Parameter,
    Vector,
    interpolate,
)

WEIGHTS = (0.5, 2, -1.25)


class Gear(IntEnum):
    LOW = 1
    HIGH = 4


class Point(NamedTuple):
    x: float
    y: float = 1.5


def rotate(point, angle=0.25):
    c, s = math.cos(angle), math.sin(angle)
    return Point(c * point.x - s * point.y, y=s * point.x + c * point.y)


def signed_floor(value):
    if value < 0.25:
        return 0
    if value < 0.5:
        return 1
    return value


def scale_in_place(values, factor):
    for k in range(len(values) - 1, -1, -1):
        values[k] *= factor


class Base(Model):
    u = Input(0.0, "1", "input")
    switch = Input(False, "", "input")
    y = Output([0.0] * 14, "1", "results")
    double = Parameter(2.0, "1", "a name that C reserves")
    ψ = Parameter(0.5, "1", "a name that C lacks")
    axis = Vector("1", "axis")
    rows = Matrix("1", "rows")
    offset = 3

    def load_tables(self):
        self.axis = [0, 0.2, 1]
        self.rows = [[1, 2, 4], [0, -1, 5]]

    @property
    def doubled(self):
        return self.double * self.u

    @staticmethod
    def halve(value):
        return value / 2

    def term(self):
        return self.doubled + self.ψ


class Tour(Base):
    calls = Local(0, "", "calls of bump")

    def term(self):
        return 2 * super().term() + Base.term(self) + self.halve(self.offset)

    def bump(self):
        self.calls += 1
        return self.calls

    def step(self, dt):
        u, y = self.u, self.y
        y[0] = self.term()
        total = 0
        for index, weight in enumerate(WEIGHTS):
            total += weight * u**index
        y[1] = total
        a, b = u, 1.0
        a, b = b, a + b
        y[2], y[3] = a, b
        y[2], y[3] = y[3], y[2]
        turned = rotate(rotate(Point(u)), angle=dt) if self.switch else Point(0, u)
        y[4] = turned.x - turned[-1] + (self.switch and rotate(turned).x > 0)
        y[5] = signed_floor(u) + WEIGHTS[int(2.9 * u)] + WEIGHTS[-1 - self.switch]
        scratch = [1, 2, 3]
        scratch[0] = u
        alias = scratch
        scale_in_place(alias, 0.5)
        y[6] = sum(scratch) + max(scratch) + min(u, 0.3, 0.6)
        count = 0
        while rotate(Point(count, u)).x < 5:
            count += 1
            if count % 2:
                continue
            if count > 4 and self.switch:
                break
            total -= 1
        y[7] = total + count
        y[8] = interpolate(self.axis, self.rows[self.switch], u) + len(self.rows[0])
        y[9] = (0.2 < u <= 0.7) + 2 * (not u or self.switch) + 4 * (count not in (2, 6))
        fresh = self.bump()
        y[10] = fresh * (Gear.HIGH if u > 0.5 else Gear.LOW)
        y[11] = tanh(u) + math.hypot(u, 2) + math.degrees(u) + math.isfinite(u) + 2**-self.calls
        y[12] = 0.0
        for left, right in zip(self.axis, self.rows[1]):  # noqa: B905
            y[12] += left * right
        best = -1
        for k, threshold in enumerate((0.0, 0.3, 0.6)):
            if k == 0 or u > threshold:
                best = k
        y[13] = best


class Arithmetic(Model):
    a = Input(0, "", "operand")
    b = Input(1, "", "operand")
    x = Input(0.0, "1", "operand")
    y = Input(1.0, "1", "operand")
    _whole = Local([0] * 14, "", "results")
    _real = Local([0.0] * 8, "1", "results")

    def outputs(self):
        a, b, x, y = self.a, self.b, self.x, self.y
        whole = (a // b, a % b, a * b - a, a**2, -a >> b % 70, a << b % 30, ~a & b | a ^ 5)
        rounded = (round(x), int(x), math.floor(x), math.ceil(x), abs(a), max(a, b), a - (b - a))
        for k, value in enumerate(whole + rounded):
            self._whole[k] = value
        reals = (a / b, x // y, x % y, x - (y - a), x / (y * 3) * y, -(x + y), a * x, -(-x))  # noqa: B002
        for k, value in enumerate(reals):
            self._real[k] = value


def checked(value):
    if value > 5:
        raise ValueError("too large")
    return value


class Faulty(Model):
    case = Input(0, "", "which fault")
    values = Local([1, 2, 3], "", "an array")

    def outputs(self):
        case = self.case
        if case == 1:
            self.values[case + 2] = 0
        elif case == 2:
            self.values[0] = 1 // (case - 2)
        elif case == 3:
            for _ in range(70):
                self.values[0] += self.values[0]
        elif case == 4:
            self.values[0] = int(case * math.inf)
        elif case == 5:
            raise ValueError('said "no" ??/ 100%s \\ é')
        elif case == 7:
            checked(case)
        elif case == 6:
            k = 0
            while self.values[k] > 0:
                k += 1
