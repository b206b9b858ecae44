"""What all four mechanics models share.

Positions rise in the opening direction. `xa` is the anchor's height above the core, `xb` the
bridge position and `y` the contact gap; the contacts conduct when `y <= 0`. The magnet force
pulls towards closed. With `G` an elastogap:

    z  = l2 + y - xb
    Fr = kr (pr + l - xb)          release spring
    Fc = kc (pc + z) - G2(z)       connection spring, less the contacts' seat on the bridge

The default values are those published for the ABB AF370.
"""

import math

from .._core.continuous import ContinuousModel, Event
from .._core.functions import clip
from .._core.variables import Input, Local, Output, Parameter, State

GRAVITY = 9.81
# Arrivals closer together than this are one burst, and its first is the one latched.
BURST_GAP = 10e-3
_NEVER = -1.0
# The time constant with which a blocked or welded body comes to rest.
_SEIZING_TIME = 100e-6


def elastogap(clearance: float, rate: float, stiffness: float, damping: float) -> float:
    """A one-sided spring and damper.

    Damping is capped at the spring force, so the gap never pulls and its force starts at zero.
    """
    if clearance >= 0.0:
        return 0.0
    spring = -stiffness * clearance
    return spring + clip(-damping * rate, -spring, spring)


class Mechanics(ContinuousModel):
    """The ports, springs, friction and impact times that all mechanics models share."""

    force = Input(0.0, "N", "magnet force on the anchor, towards closed")

    anchor_position = State(0.0, "m", "anchor's height above the core", output=True, nominal=1e-4)
    anchor_velocity = State(0.0, "m/s", "anchor velocity, positive when opening", output=True)
    bridge_position = Output(0.0, "m", "bridge position")
    contact_position = State(0.0, "m", "contact gap", output=True, nominal=1e-4)
    contact_velocity = State(0.0, "m/s", "contact velocity, positive when opening")
    contacts_closed = Output(False, "", "the main contacts conduct")
    spring_load = Output(0.0, "N", "opening force of the springs and gravity on the bridge")

    touch_count = Output(0, "", "contact touches so far, bounces included")
    first_touch_time = Output(_NEVER, "s", "first contact touch of the latest burst")
    last_touch_time = Output(_NEVER, "s", "latest contact touch")
    separation_time = Output(_NEVER, "s", "latest contact separation")
    core_impact_time = Output(_NEVER, "s", "first impact on the core of the latest burst")
    core_impact_speed = Output(0.0, "m/s", "anchor speed at core_impact_time")
    roof_impact_time = Output(_NEVER, "s", "first impact on the roof of the latest burst")
    roof_impact_speed = Output(0.0, "m/s", "bridge speed at roof_impact_time")

    mounting_angle = Parameter(
        0.0, "rad", "tilt from wall mounting; positive helps opening", min=-math.pi, max=math.pi
    )
    anchor_mass = Parameter(0.484, "kg", "mass of the anchor", min=1e-4)
    bridge_mass = Parameter(0.224, "kg", "mass of the bridge", min=1e-4)
    contact_mass = Parameter(0.174, "kg", "mass of the moving contacts", min=1e-4)
    roof_position = Parameter(12e-3, "m", "bridge position at the roof", min=1e-4)
    contact_offset = Parameter(3.8e-3, "m", "bridge position at contact touch", min=0)
    release_stiffness = Parameter(375.0, "N/m", "stiffness of the release spring", min=0)
    release_precompression = Parameter(38e-3, "m", "its compression at the roof", min=0)
    connection_stiffness = Parameter(5800.0, "N/m", "stiffness of the connection spring", min=0)
    connection_precompression = Parameter(23.2e-3, "m", "its compression when open", min=0)
    contact_stiffness = Parameter(2e6, "N/m", "stiffness of the contacts' elastogaps", min=1)
    contact_damping = Parameter(600.0, "N.s/m", "damping of the contacts' elastogaps", min=0)
    dry_friction = Parameter(0.0, "N", "Coulomb friction on the bridge", min=0, max=100)
    viscous_friction = Parameter(0.0, "N.s/m", "viscous friction on the bridge", min=0, max=1e4)
    slip_speed = Parameter(0.01, "m/s", "speed at which dry friction is fully built up", min=1e-4)

    anchor_blocked = Parameter(False, "", "fault: the anchor is stuck where it is")
    contacts_welded = Parameter(False, "", "fault: once closed, the contacts stay so")
    spring_strength = Parameter(
        1.0, "1", "fault: share of the release spring's force; 0 is broken", min=0, max=2
    )

    _stays_at_rest = True

    _release_rate = Local(0.0, "N/m", "stiffness of the release spring as it is")
    _gravity = Local(0.0, "m/s2", "gravity along the stroke")
    _last_core_arrival = Local(_NEVER, "s", "latest arrival at the core")
    _last_roof_arrival = Local(_NEVER, "s", "latest arrival at the roof")

    def prepare(self) -> None:
        self._gravity = GRAVITY * math.sin(self.mounting_angle)
        self._release_rate = self.release_stiffness * self.spring_strength

    def initialize(self) -> None:
        """Rest in equilibrium with no magnet force."""
        bridge = self.open_bridge_position()
        seat = (self.contact_mass * self._gravity - self.connection_preload()) / (
            self.connection_stiffness + self.contact_stiffness
        )
        self.anchor_position = bridge
        self.anchor_velocity = 0.0
        self.contact_position = bridge + seat - self.contact_offset
        self.contact_velocity = 0.0

    def outputs(self) -> None:
        self.contacts_closed = self.contact_position <= 0.0
        self.spring_load = (
            self._release_rate
            * (self.release_precompression + self.roof_position - self.bridge_position)
            + self.connection_force()
            + (self.anchor_mass + self.bridge_mass) * self._gravity
        )

    def open_bridge_position(self) -> float:
        return self.roof_position

    def bridge_speed(self) -> float:
        """Bridge velocity, positive when opening."""
        return self.anchor_velocity

    def sag_into_roof(self, roof_stiffness: float) -> float:
        """How far the open bridge presses into an elastic roof."""
        mass = self.anchor_mass + self.bridge_mass + self.contact_mass
        load = self._release_rate * self.release_precompression + mass * self._gravity
        return load / (self._release_rate + roof_stiffness)

    def connection_preload(self) -> float:
        return self.connection_stiffness * self.connection_precompression

    def connection_force(self) -> float:
        z = self.contact_offset + self.contact_position - self.bridge_position
        rate = self.contact_velocity - self.bridge_speed()
        seat = elastogap(z, rate, self.contact_stiffness, self.contact_damping)
        return self.connection_preload() + self.connection_stiffness * z - seat

    def friction(self, speed: float) -> float:
        """The friction force. Its dry part ramps up over `slip_speed`, to stay continuous."""
        dry = self.dry_friction * clip(speed * (1.0 / self.slip_speed), -1.0, 1.0)
        return dry + self.viscous_friction * speed

    def move_contacts(self, support: float) -> None:
        """Assign the contacts' derivatives, given the force of the fixed contacts on them."""
        self.der.contact_position = self.contact_velocity
        force = support - self.connection_force()
        self.der.contact_velocity = self._gravity + force * (1.0 / self.contact_mass)
        if self.contacts_welded and self.contacts_closed:
            self.der.contact_velocity = -self.contact_velocity * (1.0 / _SEIZING_TIME)

    def accelerate_anchor(self, acceleration: float) -> None:
        seizing = -self.anchor_velocity * (1.0 / _SEIZING_TIME)
        self.der.anchor_position = self.anchor_velocity
        self.der.anchor_velocity = seizing if self.anchor_blocked else acceleration

    def events(self) -> tuple[Event, ...]:
        return (
            Event(self.contact_position, self.latch_touch, self.latch_separation),
            Event(self.anchor_position, self.latch_core_impact),
            Event(self.roof_position - self.bridge_position, self.latch_roof_impact),
        )

    def latch_touch(self) -> None:
        if self.touch_count == 0 or self.time - self.separation_time >= BURST_GAP:
            self.first_touch_time = self.time
        self.last_touch_time = self.time
        self.touch_count += 1

    def latch_separation(self) -> None:
        self.separation_time = self.time

    def latch_core_impact(self) -> None:
        if self.time - self._last_core_arrival >= BURST_GAP:
            self.core_impact_time = self.time
            self.core_impact_speed = -self.anchor_velocity
        self._last_core_arrival = self.time

    def latch_roof_impact(self) -> None:
        if self.time - self._last_roof_arrival >= BURST_GAP:
            self.roof_impact_time = self.time
            self.roof_impact_speed = self.bridge_speed()
        self._last_roof_arrival = self.time
