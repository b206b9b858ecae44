"""Write models with these declarations, or derive from the built-in ones."""

from ._balanced import BalancedModel
from ._continuous import ContinuousModel, Event, Stop
from ._controller import Controller, ControllerPorts
from ._ecc import Ecc, EccInductance, EccSwitched
from ._electromagnet import ElectromagnetCircuit
from ._electromagnet_tables import Electromagnet, ElectromagnetInductance
from ._functions import clip, interpolate
from ._magnet_table import MagnetTable, tabulate
from ._mechanics import elastogap
from ._mechanics_reduced import MechanicsReduced
from ._mechanics_variants import Mechanics1, Mechanics2, Mechanics3, Mechanics4
from ._model import Model
from ._sampled import SampledModel
from ._variables import Algebraic, Input, Local, Matrix, Output, Parameter, State, Vector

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
