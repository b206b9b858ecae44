"""Small stiff and algebraic models whose answers are known."""

import math

from contactor_hil.models import (
    Algebraic,
    BalancedModel,
    ContinuousModel,
    Input,
    Local,
    Output,
    Parameter,
    State,
)


class Swing(ContinuousModel):
    x = State(1.0, "m", "position", output=True)
    v = State(0.0, "m/s", "velocity")
    stiffness = Parameter(100.0, "1/s2", "over the mass")
    damping = Parameter(4.0, "1/s", "over the mass")

    def derivatives(self):
        self.der.x = self.v
        self.der.v = -self.stiffness * self.x - self.damping * self.v


class Damped(Swing):
    """A light mass on a spring and a damper, which creeps back in 50 ms."""

    clock = State(0.0, "s", "a state that is always left")
    stiffness, damping = 4e5, 2e4

    def derivatives(self):
        super().derivatives()
        self.der.clock = 1.0


class Mounted(ContinuousModel):
    """A heavy body that hangs from a light link, between two rubber mounts. A sensor lags it."""

    force = Input(100.0, "N", "on the body")
    body = State(0.0, "m", "position of the body", output=True, nominal=1e-3)
    body_speed = State(0.0, "m/s", "its rate")
    link = State(0.0, "m", "position of the link", output=True, nominal=1e-3)
    link_speed = State(0.0, "m/s", "its rate")
    sensed = State(0.0, "m", "the body's position, filtered", output=True, nominal=1e-3)
    link_mass = Parameter(1e-3, "kg", "mass of the link")
    upper = Parameter(3e4, "N/m", "stiffness of the upper mount")
    lower = Parameter(1.5e4, "N/m", "stiffness of the lower mount")
    lag = Parameter(2e-3, "s", "damping over stiffness")
    sensor_lag = Parameter(1e-5, "s", "time constant of the sensor")

    def derivatives(self):
        above = self.upper * (self.link + self.lag * self.link_speed)
        stretch = self.body - self.link + self.lag * (self.body_speed - self.link_speed)
        self.der.body, self.der.link = self.body_speed, self.link_speed
        self.der.body_speed = (self.force - self.lower * stretch) / 10.0
        self.der.link_speed = (self.lower * stretch - above) / self.link_mass
        self.der.sensed = (self.body - self.sensed) / self.sensor_lag


class Rectifier(BalancedModel):
    """A sine charges a capacitor through a resistor and a diode."""

    charge_voltage = State(0.0, "V", "of the capacitor", output=True)
    diode_voltage = Algebraic(0.0, "V", "of the diode", residual="excess", output=True)
    current = Output(0.0, "A", "through both")
    excess = Local(0.0, "A", "of the resistor's current over the diode's")
    amplitude = Parameter(10.0, "V", "of the supply")

    def outputs(self):
        supply = self.amplitude * math.cos(100 * math.pi * self.time)
        self.current = (supply - self.charge_voltage - self.diode_voltage) / 10.0
        self.excess = self.current - 1e-9 * math.expm1(min(self.diode_voltage / 0.04, 200.0))

    def derivatives(self):
        self.der.charge_voltage = (self.current - self.charge_voltage / 100.0) / 1e-3


class Spare(Swing):
    """What is switched off, or never read, can be dropped."""

    has_drag = Parameter(False, "", "air drag")
    shape = Parameter([0.0, 2.0], "1", "factors of the drag")
    _root = Local(0.0, "1", "of the stiffness")
    _drag = Local(0.0, "m/s2", "air drag")

    def prepare(self):
        self._root = math.sqrt(self.stiffness)

    def derivatives(self):
        super().derivatives()
        self._drag = math.tanh(self.v)
        self.der.v += self.shape[0] * math.erf(self.x) + self.shape[1] * self._root
        if self.has_drag:
            self.der.v -= self._drag
