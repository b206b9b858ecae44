"""Write models with these declarations, or derive from the built-in ones."""

from ._contactor.controller import Controller, ControllerPorts
from ._contactor.ecc import Ecc, EccInductance, EccSwitched
from ._contactor.electromagnet import ElectromagnetCircuit
from ._contactor.electromagnet_tables import Electromagnet, ElectromagnetInductance
from ._contactor.magnet_table import MagnetTable, tabulate
from ._contactor.mechanics import elastogap
from ._contactor.mechanics_reduced import MechanicsReduced
from ._contactor.mechanics_variants import Mechanics1, Mechanics2, Mechanics3, Mechanics4
from ._core.balanced import BalancedModel
from ._core.continuous import ContinuousModel, Event, Stop
from ._core.functions import clip, interpolate
from ._core.model import Model
from ._core.sampled import SampledModel
from ._core.variables import Algebraic, Input, Local, Matrix, Output, Parameter, State, Vector

__all__ = [
    "Algebraic",
    "BalancedModel",
    "ContinuousModel",
    "Controller",
    "ControllerPorts",
    "Ecc",
    "EccInductance",
    "EccSwitched",
    "Electromagnet",
    "ElectromagnetCircuit",
    "ElectromagnetInductance",
    "Event",
    "Input",
    "Local",
    "MagnetTable",
    "Matrix",
    "Mechanics1",
    "Mechanics2",
    "Mechanics3",
    "Mechanics4",
    "MechanicsReduced",
    "Model",
    "Output",
    "Parameter",
    "SampledModel",
    "State",
    "Stop",
    "Vector",
    "clip",
    "elastogap",
    "interpolate",
    "tabulate",
]

_BUILT_IN: dict[str, type[Model]] = {
    "controller": Controller,
    "ecc": Ecc,
    "ecc_switched": EccSwitched,
    "ecc_inductance": EccInductance,
    "electromagnet": Electromagnet,
    "electromagnet_circuit": ElectromagnetCircuit,
    "electromagnet_inductance": ElectromagnetInductance,
    "mechanics1": Mechanics1,
    "mechanics2": Mechanics2,
    "mechanics3": Mechanics3,
    "mechanics4": Mechanics4,
    "mechanics_reduced": MechanicsReduced,
}
