"""What an importer needs to know about an unpacked FMU, whoever made it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from . import toolchain, units
from .errors import BadInputError

ValueType = Literal["real", "integer", "boolean", "string"]

_TYPES: dict[str, ValueType] = {
    "Real": "real",
    "Integer": "integer",
    "Enumeration": "integer",
    "Boolean": "boolean",
    "String": "string",
}


@dataclass(frozen=True)
class FmuVariable:
    name: str
    reference: int
    type: ValueType
    causality: str
    variability: str
    description: str = ""
    start: float | str | None = None
    unit: str = ""
    # The FMU's own definition of the unit, if it gives one.
    defined_unit: units.Unit | None = None
    is_difference: bool = False
    min: float | None = None
    max: float | None = None
    items: dict[str, int] = field(default_factory=dict)
    # The inputs that an output follows without delay. None means all of them.
    dependencies: tuple[str, ...] | None = None

    @property
    def is_given(self) -> bool:
        """Whether its value comes from outside, and so never needs reading back."""
        return self.causality in ("input", "parameter")

    @property
    def is_tunable(self) -> bool:
        return self.causality == "input" or (self.is_given and self.variability == "tunable")

    def typed(self, value: float | str | None) -> bool | int | float | str | None:
        """The master keeps every number as a float; this gives it the variable's own type."""
        if isinstance(value, float) and self.type != "real":
            return bool(value) if self.type == "boolean" else int(value)
        return value

    def measure(self) -> units.Unit | None:
        """Its unit, or None if it has none or one that nobody defines."""
        unit = self.defined_unit
        if unit is None and self.unit:
            try:
                unit = units.parse(self.unit)
            except BadInputError:
                return None
        return unit._replace(offset=0.0) if unit and self.is_difference else unit


@dataclass(frozen=True)
class Fmu:
    folder: Path
    model_name: str
    description: str
    tool: str
    token: str
    identifier: str
    once_per_process: bool
    default_step: str | None
    default_stop: str | None
    variables: dict[str, FmuVariable]

    def library(self) -> Path:
        binaries = self.folder / "binaries"
        library = binaries / toolchain.FMI2_PLATFORM / (self.identifier + toolchain.LIBRARY_SUFFIX)
        if not library.is_file():
            present = sorted(path.name for path in binaries.glob("*") if path.is_dir())
            raise BadInputError(
                f"the FMU has no {library.name} for {toolchain.FMI2_PLATFORM}. "
                f"Its platforms: {', '.join(present) or 'none'}"
            )
        return library


def describe(folder: Path) -> Fmu:
    from fmpy import read_model_description

    if not (folder / "modelDescription.xml").is_file():
        raise BadInputError("this is not an FMU: it has no modelDescription.xml")
    try:
        # Working FMUs from vendors fail strict validation.
        model = read_model_description(folder, validate=False)
        if model.fmiVersion != "2.0" or model.coSimulation is None:
            kind = "co-simulation" if model.coSimulation else "Model Exchange"
            raise BadInputError(
                f"this is an FMI {model.fmiVersion} {kind} FMU; FMI 2.0 co-simulation is needed"
            )
        return _fmu(folder, model)
    except BadInputError:
        raise
    except Exception as error:  # FMPy raises plain Exception.
        raise BadInputError(f"its modelDescription.xml cannot be read: {error}") from None


def _fmu(folder: Path, model: Any) -> Fmu:
    defined = {
        unit.name: units.Unit(
            tuple(getattr(unit.baseUnit, base) for base in units.BASE_UNITS),
            unit.baseUnit.factor,
            unit.baseUnit.offset,
        )
        for unit in model.unitDefinitions
        if unit.baseUnit and unit.baseUnit.factor
    }
    dependencies = {
        output.variable.name: tuple(known.name for known in output.dependencies)
        for output in model.outputs
        if output.dependencies is not None
    }
    experiment = model.defaultExperiment
    return Fmu(
        folder=folder,
        model_name=model.modelName or "",
        description=model.description or "",
        tool=model.generationTool or "",
        token=model.guid or "",
        identifier=Path(model.coSimulation.modelIdentifier).name,
        once_per_process=model.coSimulation.canBeInstantiatedOnlyOncePerProcess,
        default_step=experiment.stepSize if experiment else None,
        default_stop=experiment.stopTime if experiment else None,
        variables={
            variable.name: _variable(variable, defined, dependencies.get(variable.name))
            for variable in model.modelVariables
        },
    )


def _variable(
    variable: Any, defined: dict[str, units.Unit], dependencies: tuple[str, ...] | None
) -> FmuVariable:
    def attribute(name: str) -> Any:
        own = getattr(variable, name)
        return getattr(variable.declaredType, name, None) if own is None else own

    kind = _TYPES[variable.type]
    start = variable.start
    if start is not None and kind != "string":
        start = float(start.strip() in ("true", "1")) if kind == "boolean" else float(start)
    low, high = (None if attribute(n) is None else float(attribute(n)) for n in ("min", "max"))
    unit = attribute("unit") or ""
    return FmuVariable(
        name=variable.name,
        reference=variable.valueReference,
        type=kind,
        causality=variable.causality,
        variability=variable.variability,
        description=variable.description or "",
        start=start,
        unit=unit,
        defined_unit=defined.get(unit),
        is_difference=bool(attribute("relativeQuantity")),
        min=low,
        max=high,
        items={i.name: int(i.value) for i in getattr(variable.declaredType, "items", ())},
        dependencies=dependencies,
    )
