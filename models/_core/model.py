"""The base of every model."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any, ClassVar

from .variables import Local, Scalar, TableDeclaration, Variable


class Model:
    """Declared variables, and a `step` that advances them.

    Derive from `ContinuousModel` for differential equations, from `SampledModel` for code that
    runs at a fixed period, and from this class for anything else.
    """

    time = Local(0.0, "s", "simulation time")

    # A class that overrides `step` sets this if it only solves its equations in another way.
    # Otherwise Model Exchange and Modelica, which never call `step`, are not offered.
    step_solves_equations: ClassVar[bool] = True

    _variables: ClassVar[dict[str, Variable]] = {}
    _tables: ClassVar[dict[str, TableDeclaration]] = {}

    _frozen_parameters: ClassVar[frozenset[str]] = frozenset()

    def __init_subclass__(cls, freeze: Iterable[str] = ()) -> None:
        """The parameters in `freeze` become constants of the FMU."""
        cls._variables, cls._tables = {}, {}
        for base in reversed(cls.__mro__):
            for name, member in vars(base).items():
                if isinstance(member, Variable):
                    cls._variables[name] = member
                elif isinstance(member, TableDeclaration):
                    cls._tables[name] = member
                elif name in cls._variables:
                    cls._variables[name] = _restarted(cls._variables[name], name, member)
        for name in (*cls._variables, *cls._tables):
            if name in _RESERVED or (name == "time" and cls._variables[name] is not _TIME):
                raise TypeError(f"{name!r} has a meaning in every model; choose another name")
        cls._frozen_parameters = cls._frozen_parameters.union(
            [freeze] if isinstance(freeze, str) else freeze
        )
        for name in sorted(cls._frozen_parameters):
            if name not in cls._variables or cls._variables[name].kind != "parameter":
                raise TypeError(f"{name!r} is no parameter, so it cannot be frozen")
            cls._variables[name] = replace(cls._variables[name], tunable=False, is_frozen=True)

    @classmethod
    def _has_continuous_form(cls) -> bool:
        """Whether the equations alone, without `step`, do all that the model does."""
        stepping = (vars(base) for base in cls.__mro__ if "step" in vars(base))
        return all(members.get("step_solves_equations") for members in stepping)

    def __init__(self, **starts: Scalar | list[Scalar]) -> None:
        """An instance that runs as plain Python, with these start values changed."""
        if unknown := starts.keys() - self._variables.keys():
            raise TypeError(f"{type(self).__name__} has no variable {min(unknown)!r}")
        for name, variable in self._variables.items():
            if name in starts:
                variable = _restarted(variable, name, starts[name])
            start = variable.start
            setattr(self, name, list(start) if isinstance(start, tuple) else start)
        self.load_tables()

    def start(self) -> None:
        """Compute the initial state and outputs, as an FMU does when it is initialised."""
        self.prepare()
        self.initialize()
        self.outputs()
        self._arm()

    def advance(self, dt: float) -> None:
        """Take one communication step, as an FMU does."""
        end = self.time + dt
        self.step(dt)
        self.time = end

    def load_tables(self) -> None:
        """Assign each `Vector` and `Matrix`. Runs at build time, so any Python is allowed."""

    def prepare(self) -> None:
        """Derive locals from parameters. Runs at the start and after a parameter changes."""

    def initialize(self) -> None:
        """Compute start values that depend on parameters or inputs."""

    def outputs(self) -> None:
        """Assign the outputs that follow directly from states, inputs and parameters."""

    def step(self, dt: float) -> None:
        """Advance from `time` by `dt`, with the inputs held."""
        self.outputs()

    def _arm(self) -> None:
        """Set up the stepping method's own memory from the initial state."""

    # In Model Exchange another tool integrates, and calls these in place of `step`.

    def _evaluate(self) -> None:
        """Bring outputs and derivatives up to date with time, states and inputs."""
        self.outputs()

    def _indicator_count(self) -> int:
        return 0

    def _fill_indicators(self, indicators: list[float]) -> None:
        """Fill in the event indicators, which change sign where `_handle_event` must be called."""

    def _handle_event(self) -> None:
        """Make the changes that are due at this instant."""

    def _next_event_time(self) -> float:
        return math.inf


def _restarted(variable: Variable, name: str, value: Any) -> Variable:
    try:
        return variable.starting_at(value)
    except (TypeError, ValueError) as error:
        raise type(error)(f"{name}: {error}") from None


_TIME = vars(Model)["time"]
_RESERVED = {"der", "derivatives", "stops", "events", "sample", *vars(Model)} - {"time"}
