"""Small models whose behaviour is known exactly."""

import math

from contactor_hil.models import (
    ContinuousModel,
    Event,
    Input,
    Local,
    Model,
    Output,
    Parameter,
    State,
    Stop,
)


class Gain(Model):
    u = Input(0.0, "1", "input")
    y = Output(0.0, "1", "gain * u + bias")
    gain = Parameter(1.0, "1", "gain")
    bias = Parameter(0.0, "1", "bias")

    def outputs(self):
        self.y = self.gain * self.u + self.bias


class Clock(Model):
    seconds = Output(0.0, "1", "time at the end of the latest step")
    steps = Output(0, "", "steps so far")
    last_step = Local(0.0, "s", "length of the latest step")

    def step(self, dt):
        self.seconds, self.last_step = self.time + dt, dt
        self.steps += 1


class Knobs(Model):
    level = Input(1.0, "V", "a real input", min=-100, max=100)
    count = Input(0, "", "an integer input")
    flag = Input(False, "", "a boolean input")
    fixed = Parameter(2.0, "m", "a fixed parameter", tunable=False)
    seen = Output(0.0, "V", "level, as the model got it")

    def outputs(self):
        self.seen = self.level


class Metric(Model):
    length = Output(0.25, "m", "a length")
    temperature = Output(300.0, "K", "a temperature")


class Customary(Model):
    length = Input(0.0, "mm", "a length")
    temperature = Input(0.0, "degC", "a temperature")


class Root(Model):
    u = Input(1.0, "1", "input")
    y = Output(0.0, "1", "its square root")

    def outputs(self):
        self.y = math.sqrt(self.u)


class Ball(ContinuousModel):
    height = State(1.0, "m", "height", output=True)
    velocity = State(0.0, "m/s", "velocity", output=True)
    landing_time = Output(0.0, "s", "when it last reached the floor")
    gravity = Parameter(9.81, "m/s2", "gravity")
    internal_step = 1e-3

    def derivatives(self):
        self.der.height = self.velocity
        self.der.velocity = -self.gravity

    def stops(self):
        return (Stop("height", "velocity", "lower", 0.0, 0.5),)

    def events(self):
        return (Event(self.height, falling=self.land),)

    def land(self):
        self.landing_time = self.time


class Saw(ContinuousModel):
    x = State(0.0, "1", "height", output=True)

    def derivatives(self):
        self.der.x = 130.0

    def events(self):
        return (Event(self.x - 1.0, rising=self.wrap),)

    def wrap(self):
        self.x -= 0.75


class ClippedSaw(Saw):
    def step(self, dt):
        super().step(dt)
        self.x = min(self.x, 0.5)


class Latch(Gain):
    def outputs(self):
        if self.u < 1.0:
            self.y = self.u


class Chain(ContinuousModel):
    """Three lags in a row, as one array state."""

    u = Input(1.0, "1", "input")
    x = State([0.0] * 3, "1", "outputs of the lags", output=True)
    rates = Parameter([1.0, 1.0, 1.0], "1/s", "their inverse time constants", min=0)
    internal_step = 1e-2

    def derivatives(self):
        upstream = self.u
        for k in range(3):
            self.der.x[k] = self.rates[k] * (upstream - self.x[k])
            upstream = self.x[k]


class Script(Model):
    """Stands in for a contactor: a table or events play its signals."""

    command = Input(False, "", "command")
    contacts = Input(False, "", "contacts")
    current = Input(0.0, "mA", "current")
    power = Input(0.0, "W", "power")
    force = Input(0.0, "N", "force")
    load = Input(0.0, "N", "load")


class Mass(ContinuousModel):
    """Half of an oscillator: 0.1 kg on a spring to the other half."""

    other = Input(0.0, "m", "position of the other half")
    position = State(0.0, "m", "position", output=True)
    velocity = State(0.0, "m/s", "its rate")
    stiffness = Parameter(1e4, "N/m", "of the spring")

    def derivatives(self):
        self.der.position = self.velocity
        self.der.velocity = self.stiffness * (self.other - self.position) / 0.1


class Lag(ContinuousModel):
    u = Input(0.0, "1", "input")
    y = State(0.0, "1", "u, later", output=True)
    time_constant = Parameter(0.01, "s", "how much later")
    _rate = Local(100.0, "1/s", "its inverse")

    def prepare(self):
        self._rate = 1 / self.time_constant

    def derivatives(self):
        self.der.y = self._rate * (self.u - self.y)
