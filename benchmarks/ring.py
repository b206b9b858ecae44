"""The trivial model that the ring is made of, so that nearly all time is the master's."""

from contactor_hil.models import Input, Model, Output


class Link(Model):
    u1 = Input(0.0, "1", "first input")
    u2 = Input(0.0, "1", "second input")
    y1 = Output(0.0, "1", "first output")
    y2 = Output(0.0, "1", "second output")
    y3 = Output(0.0, "1", "an output that is only recorded")

    def step(self, dt: float) -> None:
        self.y1 = 0.5 * self.u1 + self.time
        self.y2 = 0.5 * self.u2 - self.time
        self.y3 += dt
