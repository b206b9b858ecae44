"""Write models with these declarations, or derive from the built-in ones.

A model is a plain Python class, which runs as it is and which `fmus` exports. This package imports
nothing else of the project.
"""

from ._contactor.armature import MechanicsPlunger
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
    "MechanicsPlunger",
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
