"""Written by chil reduce. It was checked against Mechanics3 in one scenario."""

from contactor_hil.models import Mechanics3


class Mechanics3Reduced(
    Mechanics3,
    integrator="heun",
    bodies={
        "anchor_position": "anchor_velocity",
        "contact_position": "contact_velocity",
    },
    freeze=[
        "core_stiffness",
        "core_damping",
    ],
):
    """Mechanics3, reduced for real time."""

    internal_step = 5e-05
