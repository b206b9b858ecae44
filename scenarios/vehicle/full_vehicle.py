"""A passenger car as a detailed multibody model: an example for `chil reduce`.

The values are our own, of the size that is usual for a mid-size saloon, and belong to no real car.
The reason for each that affects the step is beside it.
"""

import math

from spatial import (
    ZERO,
    Rotation,
    Vec,
    add,
    angle_accelerations,
    attitude,
    carried,
    cross,
    dot,
    inward,
    outward,
    scale,
    spun_up,
    store,
    subtract,
    triple,
)

from contactor_hil.models import ContinuousModel, Input, Local, Model, Output, Parameter, State

GRAVITY = 9.81
# The corners are front left, front right, rear left and rear right.
CORNERS, LINKS_EACH = 4, 5
LINKS = CORNERS * LINKS_EACH
TIE_ROD = 4


class SineSteering(Model):
    """A driver who weaves, after running straight for a moment."""

    angle = Output(0.0, "rad", "steering wheel angle")
    amplitude = Parameter(0.6, "rad", "its amplitude")
    frequency = Parameter(0.5, "Hz", "its frequency", min=0)
    delay = Parameter(0.3, "s", "time before the steering starts", min=0)

    def outputs(self) -> None:
        phase = 2.0 * math.pi * self.frequency * max(self.time - self.delay, 0.0)
        self.angle = self.amplitude * math.sin(phase)

    def step(self, dt: float) -> None:
        self.time += dt
        self.outputs()


class Vehicle(ContinuousModel):
    """A coasting car with five links at each wheel, and a rubber bushing at both ends of each.

    The chassis and the four wheel carriers have six degrees of freedom each. A link is a slender
    rod with five. Carriers and links are placed relative to the chassis, with x forward, y to the
    left and z up. With the rack, the chassis's torsion and the tyres' lag that makes 268 states.
    """

    steering_angle = Input(0.0, "rad", "steering wheel angle, positive to the left")

    lateral_acceleration = Output(0.0, "m/s2", "of the whole car's centre of gravity")
    yaw_rate = Output(0.0, "rad/s", "of the chassis")
    roll_angle = Output(0.0, "rad", "of the chassis")
    wheel_angle = Output(0.0, "rad", "steer angle of the front left wheel")

    chassis_position = State([0.0] * 3, "m", "centre of the chassis, on the road's axes")
    chassis_velocity = State([0.0] * 3, "m/s", "its rate")
    chassis_angle = State([0.0] * 3, "rad", "roll, pitch and yaw")
    chassis_angle_rate = State([0.0] * 3, "rad/s", "their rates")
    twist = State(0.0, "m", "lift of the front left corner in the torsion mode", nominal=1e-3)
    twist_rate = State(0.0, "m/s", "its rate")
    rack = State(0.0, "m", "travel of the steering rack to the left", nominal=1e-3)
    rack_rate = State(0.0, "m/s", "its rate")
    carrier_position = State([0.0] * 3 * CORNERS, "m", "x, y and z of each wheel's centre")
    carrier_velocity = State([0.0] * 3 * CORNERS, "m/s", "their rates")
    carrier_angle = State([0.0] * 3 * CORNERS, "rad", "camber, wind-up and steer of each")
    carrier_angle_rate = State([0.0] * 3 * CORNERS, "rad/s", "their rates")
    side_force = State([0.0] * CORNERS, "N", "of each tyre", nominal=1e3)
    link_position = State([0.0] * 3 * LINKS, "m", "x, y and z of each link's centre", nominal=1e-3)
    link_velocity = State([0.0] * 3 * LINKS, "m/s", "their rates")
    link_angle = State([0.0] * 2 * LINKS, "rad", "azimuth and elevation of each", nominal=5e-3)
    link_angle_rate = State([0.0] * 2 * LINKS, "rad/s", "their rates", nominal=5.0)

    speed = Parameter(22.2, "m/s", "speed at the start", min=1, tunable=False)
    chassis_mass = Parameter(1400.0, "kg", "sprung mass", min=1)
    chassis_inertia = Parameter([550.0, 2300.0, 2500.0], "kg.m2", "in roll, pitch and yaw", min=1)
    front_distance = Parameter(1.3, "m", "from the centre to the front axle", tunable=False)
    rear_distance = Parameter(1.55, "m", "from the centre to the rear axle", tunable=False)
    half_track = Parameter(0.79, "m", "from the centre to the wheels", tunable=False)
    centre_height = Parameter(0.24, "m", "of the chassis above the axles", tunable=False)
    # A trimmed steel body first twists at 25 to 35 Hz.
    twist_frequency = Parameter(28.0, "Hz", "of the chassis's first torsion mode", min=1)
    twist_mass = Parameter(300.0, "kg", "its modal mass", min=1)
    twist_damping = Parameter(0.03, "1", "its damping ratio", min=0)
    # 1.3 Hz in heave, at about a third of critical damping.
    spring_stiffness = Parameter(26e3, "N/m", "of each spring, at the wheel", min=0)
    damper_rate = Parameter(2000.0, "N.s/m", "of each damper, at the wheel", min=0)
    anti_roll_stiffness = Parameter(18e3, "N/m", "of each anti-roll bar, at the wheels", min=0)

    # Wheel, tyre, brake and hub. The wheel rolls freely, so it adds no inertia about its axle.
    carrier_mass = Parameter(45.0, "kg", "unsprung mass of a corner", min=1)
    carrier_inertia = Parameter([1.0, 0.35, 1.0], "kg.m2", "in camber, wind-up and steer", min=0.01)
    # A forged aluminium link of 0.35 m with its two joints.
    link_mass = Parameter(1.2, "kg", "mass of a link", min=0.01)
    # The inner bushing gives comfort, and the outer one guides the wheel.
    inner_stiffness = Parameter(6e6, "N/m", "of a bushing at the chassis, unloaded", min=1)
    outer_stiffness = Parameter(15e6, "N/m", "of a bushing at the carrier, unloaded", min=1)
    bushing_reach = Parameter(1.7e-3, "m", "deflection at which the force has doubled", min=1e-6)
    # Natural rubber's loss angle of 5 degrees, matched at the wheel's hop of 15 Hz.
    bushing_lag = Parameter(0.93e-3, "s", "a bushing's damping over its stiffness", min=0)
    # From the left wheel's centre: upper front, upper rear, lower front, lower rear, tie rod.
    outer_x = Parameter([0.0, -0.06, 0.04, -0.01, -0.14], "m", "outer joints", tunable=False)
    outer_y = Parameter([-0.12, -0.12, -0.06, -0.06, -0.09], "m", "outer joints", tunable=False)
    outer_z = Parameter([0.16, 0.16, -0.13, -0.13, -0.02], "m", "outer joints", tunable=False)
    inner_x = Parameter([0.12, -0.18, 0.30, -0.06, -0.15], "m", "inner joints", tunable=False)
    inner_y = Parameter([-0.42, -0.42, -0.38, -0.44, -0.44], "m", "inner joints", tunable=False)
    inner_z = Parameter([0.15, 0.15, -0.12, -0.12, -0.018], "m", "inner joints", tunable=False)

    rack_ratio = Parameter(8.5e-3, "m/rad", "rack travel for the steering wheel's angle")
    # Nearly all of it is the assisting motor's inertia, seen through its gear.
    rack_mass = Parameter(200.0, "kg", "apparent mass of the rack", min=1)
    column_stiffness = Parameter(2e6, "N/m", "of the assisted column, at the rack", min=1)
    column_damping = Parameter(1e4, "N.s/m", "its damping", min=0)

    tyre_radius = Parameter(0.33, "m", "unloaded radius", min=0.1, tunable=False)
    tyre_stiffness = Parameter(250e3, "N/m", "radial stiffness", min=1)
    tyre_damping = Parameter(200.0, "N.s/m", "radial damping", min=0)
    grip = Parameter(1.0, "1", "peak side force over load", min=0)
    slip_stiffness = Parameter([16.0, 20.0], "1/rad", "side force over load, front and rear", min=0)
    relaxation_length = Parameter(0.5, "m", "distance in which the side force builds up", min=0.01)
    pneumatic_trail = Parameter(0.03, "m", "the side force acts this far behind the centre")

    _rest_position = Local([0.0] * 3 * CORNERS, "m", "of each wheel's centre")
    _inner = Local([0.0] * 3 * LINKS, "m", "each link's joint, on the chassis")
    _outer = Local([0.0] * 3 * LINKS, "m", "each link's joint, on its carrier")
    _half_length = Local([0.0] * LINKS, "m", "of each link")
    _preload = Local([0.0] * CORNERS, "N", "of each spring")
    # What the first pass over the parts leaves for the second, which needs the chassis's motion.
    _link_axes = Local([0.0] * 4 * LINKS, "1", "sine and cosine of each link's two angles")
    _link_bending = Local([0.0] * 3 * LINKS, "1/s2", "acceleration of each link's direction")

    def prepare(self) -> None:
        wheelbase = self.front_distance + self.rear_distance
        for corner in range(CORNERS):
            side = 1.0 - 2.0 * (corner & 1)
            along = self.front_distance if corner < 2 else -self.rear_distance
            centre = (along, side * self.half_track, -self.centre_height)
            store(self._rest_position, 3 * corner, centre)
            share = 0.5 * (1.0 - abs(along) / wheelbase)
            links = 0.5 * LINKS_EACH * self.link_mass
            self._preload[corner] = GRAVITY * (share * self.chassis_mass + links)
            for j in range(LINKS_EACH):
                inner = (self.inner_x[j], side * self.inner_y[j], self.inner_z[j])
                outer = (self.outer_x[j], side * self.outer_y[j], self.outer_z[j])
                link, span = LINKS_EACH * corner + j, subtract(outer, inner)
                store(self._inner, 3 * link, add(centre, inner))
                store(self._outer, 3 * link, outer)
                self._half_length[link] = 0.5 * math.sqrt(dot(span, span))

    def total_mass(self) -> float:
        return self.chassis_mass + CORNERS * self.carrier_mass + LINKS * self.link_mass

    def initialize(self) -> None:
        sag = GRAVITY * self.total_mass() / (CORNERS * self.tyre_stiffness)
        self.chassis_position[2] = self.tyre_radius - sag + self.centre_height
        self.chassis_velocity[0] = self.speed
        for k in range(3 * CORNERS):
            self.carrier_position[k] = self._rest_position[k]
        for link in range(LINKS):
            centre = triple(self._rest_position, 3 * (link // LINKS_EACH))
            inner, outer = triple(self._inner, 3 * link), add(centre, triple(self._outer, 3 * link))
            span = subtract(outer, inner)
            store(self.link_position, 3 * link, scale(0.5, add(inner, outer)))
            self.link_angle[2 * link] = math.atan2(span[1], span[0])
            self.link_angle[2 * link + 1] = math.atan2(span[2], math.hypot(span[0], span[1]))

    def outputs(self) -> None:
        total = 0.0
        for corner in range(CORNERS):
            total += self.side_force[corner] * math.cos(self.carrier_angle[3 * corner + 2])
        self.lateral_acceleration = total / self.total_mass()
        self.yaw_rate = self.chassis_angle_rate[2]
        self.roll_angle = self.chassis_angle[0]
        self.wheel_angle = self.carrier_angle[2]

    def derivatives(self) -> None:
        self.follow_velocities()
        rates = triple(self.chassis_angle_rate)
        rotation, spin = attitude(triple(self.chassis_angle), rates)
        column = self.column_stiffness * (-self.rack_ratio * self.steering_angle - self.rack)
        self.der.rack_rate = (column - self.column_damping * self.rack_rate) / self.rack_mass
        natural = 2.0 * math.pi * self.twist_frequency
        self.der.twist_rate = -natural * (
            natural * self.twist + 2.0 * self.twist_damping * self.twist_rate
        )
        force, torque = ZERO, ZERO
        for corner in range(CORNERS):
            push, turn = self.load_corner(corner, rotation, spin)
            force, torque = add(force, push), add(torque, turn)
        # Gravity pulls all parts alike, so it drops out of their motion relative to the chassis.
        felt = scale(1.0 / self.chassis_mass, force)
        turning = spun_up(triple(self.chassis_inertia), spin, torque)
        store(self.der.chassis_velocity, 0, add(outward(rotation, felt), (0.0, 0.0, -GRAVITY)))
        store(self.der.chassis_angle_rate, 0, angle_accelerations(rotation[2], rates, turning))
        for wheel in range(CORNERS):
            self.move_carrier(3 * wheel, felt, spin, turning)
        for link in range(LINKS):
            self.move_link(link, felt, spin, turning)

    def follow_velocities(self) -> None:
        self.der.twist = self.twist_rate
        self.der.rack = self.rack_rate
        for k in range(3):
            self.der.chassis_position[k] = self.chassis_velocity[k]
            self.der.chassis_angle[k] = self.chassis_angle_rate[k]
        for k in range(3 * CORNERS):
            self.der.carrier_position[k] = self.carrier_velocity[k]
            self.der.carrier_angle[k] = self.carrier_angle_rate[k]
        for k in range(3 * LINKS):
            self.der.link_position[k] = self.link_velocity[k]
        for k in range(2 * LINKS):
            self.der.link_angle[k] = self.link_angle_rate[k]

    def bushing(self, stiffness: float, stretch: Vec, rate: Vec) -> Vec:
        """The force on the link. The rubber stiffens as it is squeezed."""
        hardening = 1.0 + dot(stretch, stretch) / (self.bushing_reach * self.bushing_reach)
        return scale(stiffness, add(scale(hardening, stretch), scale(self.bushing_lag, rate)))

    def load_link(
        self, link: int, inner: Vec, inner_rate: Vec, outer: Vec, outer_rate: Vec
    ) -> tuple[Vec, Vec]:
        """The forces of its inner and outer bushing, given where their other halves are."""
        at, half = 3 * link, self._half_length[link]
        azimuth, elevation = self.link_angle[2 * link], self.link_angle[2 * link + 1]
        sa, ca = math.sin(azimuth), math.cos(azimuth)
        se, ce = math.sin(elevation), math.cos(elevation)
        store(self._link_axes, 4 * link, (sa, ca, se))
        self._link_axes[4 * link + 3] = ce
        direction, swing = self.link_direction(link)
        arm, arm_rate = scale(half, direction), scale(half, swing)
        centre, velocity = triple(self.link_position, at), triple(self.link_velocity, at)
        at_inner = self.bushing(
            self.inner_stiffness,
            subtract(inner, subtract(centre, arm)),
            subtract(inner_rate, subtract(velocity, arm_rate)),
        )
        at_outer = self.bushing(
            self.outer_stiffness,
            subtract(outer, add(centre, arm)),
            subtract(outer_rate, add(velocity, arm_rate)),
        )
        store(self.der.link_velocity, at, scale(1.0 / self.link_mass, add(at_inner, at_outer)))
        bending = scale(3.0 / (self.link_mass * half), subtract(at_outer, at_inner))
        store(self._link_bending, at, bending)
        return at_inner, at_outer

    def link_direction(self, link: int) -> tuple[Vec, Vec]:
        """The unit vector from its inner end to its outer one, and the rate of that."""
        sa, ca, se = triple(self._link_axes, 4 * link)
        ce = self._link_axes[4 * link + 3]
        around, up = ce * self.link_angle_rate[2 * link], self.link_angle_rate[2 * link + 1]
        swing = (-sa * around - se * ca * up, ca * around - se * sa * up, ce * up)
        return (ce * ca, ce * sa, se), swing

    def load_corner(self, corner: int, chassis: Rotation, spin: Vec) -> tuple[Vec, Vec]:
        """Load the carrier and its links, and give the force and torque on the chassis."""
        at = 3 * corner
        centre, velocity = triple(self.carrier_position, at), triple(self.carrier_velocity, at)
        rotation, own_spin = attitude(
            triple(self.carrier_angle, at), triple(self.carrier_angle_rate, at)
        )
        relative_spin = outward(rotation, own_spin)
        shape = 1.0 if corner in (0, 3) else -1.0
        lift, lift_rate = shape * self.twist, shape * self.twist_rate
        spring = (0.0, 0.0, self.suspension_force(corner, lift, lift_rate))
        on_chassis, turning_chassis = spring, cross(centre, spring)
        road, turning_carrier = self.load_tyre(corner, chassis, spin, rotation, relative_spin)
        on_carrier = subtract(road, spring)
        for j in range(LINKS_EACH):
            link, steered = LINKS_EACH * corner + j, 1.0 if j == TIE_ROD and corner < 2 else 0.0
            inner = add(triple(self._inner, 3 * link), (0.0, steered * self.rack, lift))
            arm = outward(rotation, triple(self._outer, 3 * link))
            at_inner, at_outer = self.load_link(
                link,
                inner,
                (0.0, steered * self.rack_rate, lift_rate),
                add(centre, arm),
                add(velocity, cross(relative_spin, arm)),
            )
            on_chassis = subtract(on_chassis, at_inner)
            turning_chassis = subtract(turning_chassis, cross(inner, at_inner))
            on_carrier = subtract(on_carrier, at_outer)
            turning_carrier = subtract(turning_carrier, cross(arm, at_outer))
            self.der.rack_rate -= steered * at_inner[1] / self.rack_mass
        self.der.twist_rate += shape * on_chassis[2] / self.twist_mass
        store(self.der.carrier_velocity, at, scale(1.0 / self.carrier_mass, on_carrier))
        store(self.der.carrier_angle_rate, at, turning_carrier)
        return on_chassis, turning_chassis

    def suspension_force(self, corner: int, lift: float, lift_rate: float) -> float:
        """Of spring, damper and anti-roll bar, upwards on the chassis."""
        at, opposite = 3 * corner + 2, 3 * (corner ^ 1) + 2
        travel = self.carrier_position[at] + self.centre_height - lift
        other_travel = self.carrier_position[opposite] + self.centre_height + lift
        return (
            self._preload[corner]
            + self.spring_stiffness * travel
            + self.damper_rate * (self.carrier_velocity[at] - lift_rate)
            + 0.5 * self.anti_roll_stiffness * (travel - other_travel)
        )

    def load_tyre(
        self, corner: int, chassis: Rotation, spin: Vec, carrier: Rotation, relative_spin: Vec
    ) -> tuple[Vec, Vec]:
        """The road's force on the wheel, and its torque about the wheel's centre."""
        centre, up = triple(self.carrier_position, 3 * corner), chassis[2]
        velocity = add(
            add(inward(chassis, triple(self.chassis_velocity)), cross(spin, centre)),
            triple(self.carrier_velocity, 3 * corner),
        )
        height = self.chassis_position[2] + dot(up, centre)
        squeeze = self.tyre_stiffness * (self.tyre_radius - height)
        load = max(squeeze - self.tyre_damping * dot(up, velocity), 0.0)
        along = cross((carrier[0][1], carrier[1][1], carrier[2][1]), up)
        forward = scale(1.0 / math.sqrt(dot(along, along)), along)
        left = cross(up, forward)
        patch = subtract(scale(-height, up), scale(self.pneumatic_trail, forward))
        sliding = dot(left, add(velocity, cross(add(spin, relative_spin), patch)))
        rolling = max(abs(dot(forward, velocity)), 1.0)
        demand = -self.slip_stiffness[corner >> 1] * sliding / rolling
        steady = load * self.grip * demand / math.sqrt(self.grip * self.grip + demand * demand)
        lag = rolling / self.relaxation_length
        self.der.side_force[corner] = lag * (steady - self.side_force[corner])
        force = add(scale(load, up), scale(self.side_force[corner], left))
        return force, cross(patch, force)

    def move_carrier(self, at: int, felt: Vec, spin: Vec, turning: Vec) -> None:
        """From the loads that `load_corner` left in its derivatives, to its relative motion."""
        place, velocity = triple(self.carrier_position, at), triple(self.carrier_velocity, at)
        frame = add(felt, carried(spin, turning, place, velocity))
        store(self.der.carrier_velocity, at, subtract(triple(self.der.carrier_velocity, at), frame))
        rates = triple(self.carrier_angle_rate, at)
        rotation, own_spin = attitude(triple(self.carrier_angle, at), rates)
        frame_spin = inward(rotation, spin)
        torque = inward(rotation, triple(self.der.carrier_angle_rate, at))
        absolute = spun_up(triple(self.carrier_inertia), add(frame_spin, own_spin), torque)
        relative = subtract(absolute, add(inward(rotation, turning), cross(frame_spin, own_spin)))
        store(self.der.carrier_angle_rate, at, angle_accelerations(rotation[2], rates, relative))

    def move_link(self, link: int, felt: Vec, spin: Vec, turning: Vec) -> None:
        at = 3 * link
        place, velocity = triple(self.link_position, at), triple(self.link_velocity, at)
        frame = add(felt, carried(spin, turning, place, velocity))
        store(self.der.link_velocity, at, subtract(triple(self.der.link_velocity, at), frame))
        direction, swing = self.link_direction(link)
        bending = subtract(triple(self._link_bending, at), carried(spin, turning, direction, swing))
        sa, ca, se = triple(self._link_axes, 4 * link)
        ce = self._link_axes[4 * link + 3]
        around, up = self.link_angle_rate[2 * link], self.link_angle_rate[2 * link + 1]
        sideways = dot(bending, (-sa, ca, 0.0)) + 2.0 * around * up * se
        self.der.link_angle_rate[2 * link] = sideways / ce
        upwards = dot(bending, (-se * ca, -se * sa, ce))
        self.der.link_angle_rate[2 * link + 1] = upwards - around * around * se * ce
