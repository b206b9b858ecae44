"""Reads a fit file."""

from dataclasses import dataclass, field
from pathlib import Path

from contactor_hil.fmus.errors import BadInputError, Problems, located

from ..controllers.sources import find_source
from ..files.document import Node, Text, read_versioned
from ..files.quantities import choice, setting
from ..files.shipped import find_file, shipped_scenarios
from ..results.as_capture import capture_in
from ..scenario.contactor_file import find_contactor
from ..scenario.experiment import Experiment
from ..scenario.reading import read_draft
from ..simulation.simulation import prepare
from .band import Band
from .comparing import band_of
from .contactor_writing import belongs_to_product
from .problem import Measurement, Unknown
from .validation import traces_in

FORMAT = 1
MOST_UNKNOWNS, MOST_CAPTURES = 40, 50
_KEYS = (
    "format",
    "description",
    "scenario",
    "contactor",
    "use",
    "set",
    "map",
    "captures",
    "parameters",
    "per_capture",
    "tolerance",
)
_CAPTURE_KEYS = ("file", "sheet", "scenario", "set", "map", "role")
# Without bounds a parameter may be this many times larger or smaller than its start.
_REACH = 2.0


@dataclass
class FitFile:
    name: str
    unknowns: list[Unknown]
    measurements: list[Measurement]
    band: Band
    # The models that the file chooses.
    swaps: dict[str, Text]
    notes: list[str]
    # Those of the file's `set` that describe the contactor, not the test.
    product_values: dict[str, Text] = field(default_factory=dict)


def _texts(fields: dict[str, Node], key: str) -> dict[str, Text]:
    entries = fields[key].entries(key) if key in fields else {}
    return {name: node.text(name) for name, node in entries.items()}


def read_fit(file: Path) -> FitFile:
    root, fields = read_versioned(file, "a fit file", FORMAT, _KEYS)
    entries = fields["captures"].items("captures") if "captures" in fields else []
    if not 0 < len(entries) <= MOST_CAPTURES or not (
        "parameters" in fields and fields["parameters"].entries("parameters")
    ):
        raise BadInputError(
            f"a fit needs `parameters`, and 1 to {MOST_CAPTURES} `captures`", root.place
        )
    heights = _texts(fields, "tolerance")
    options: dict[str, Text] = {
        key: heights.pop(key) for key in ("time", "outliers") if key in heights
    }
    found = FitFile(file.stem, [], [], band_of(heights, options), _texts(fields, "use"), [])
    problems, experiments = Problems(), []
    for entry in entries:
        with problems.collect(entry.place):
            own = entry.fields("a capture", _CAPTURE_KEYS) if entry.is_mapping else {"file": entry}
            experiments.append(_add_measurement(found, fields, own, file.parent))
    problems.raise_any()
    if all(measurement.is_check for measurement in found.measurements):
        raise BadInputError("all captures are checks, so there is nothing to fit to", root.place)
    for key in ("parameters", "per_capture"):
        for name, node in fields[key].entries(key).items() if key in fields else ():
            with problems.collect(node.place, name):
                if any(unknown.name == name for unknown in found.unknowns):
                    raise BadInputError("it is in both `parameters` and `per_capture`")
                captures = range(len(experiments)) if key == "per_capture" else (None,)
                found.unknowns += [_unknown(name, node, experiments[k or 0], k) for k in captures]
    problems.raise_any()
    if len(found.unknowns) > MOST_UNKNOWNS:
        raise BadInputError(f"a fit has at most {MOST_UNKNOWNS} unknowns", root.place)
    found.product_values = {
        name: text
        for name, text in _texts(fields, "set").items()
        if belongs_to_product(name, text, found.measurements[0].draft, experiments[0])
        and all(unknown.name != name for unknown in found.unknowns)
    }
    return found


def _add_measurement(
    found: FitFile, common: dict[str, Node], own: dict[str, Node], folder: Path
) -> Experiment:
    fields = {**common, **own}
    if "file" not in own or "scenario" not in fields:
        raise BadInputError("a capture needs `file`, and a `scenario` here or for all")
    given = {
        key: fields[key].text(key)
        for key in ("file", "sheet", "scenario", "contactor", "role")
        if key in fields
    }
    contactor = None
    if text := given.get("contactor"):
        with located(text.place):
            contactor = str(find_contactor(text.value, folder))
    with located(given["scenario"].place):
        draft = read_draft(
            str(find_file(given["scenario"].value, folder, "scenario", shipped_scenarios())),
            contactor,
        )
    if found.measurements:
        draft.built = found.measurements[0].draft.built
    for name, source in found.swaps.items():
        with located(source.place):
            choice(name, "component", draft.components)
            draft.use(name, find_source(source.value, folder), source.place)
    for name, text in {**_texts(common, "set"), **_texts(own, "set")}.items():
        draft.assign(name, text)
    experiment = prepare(draft)
    if experiment.stop is None:
        raise BadInputError("this scenario has no `stop`", given["scenario"].place)
    capture = capture_in(
        given["file"].value, given["sheet"].value if "sheet" in given else None, folder
    )
    variables = {
        n: s.variable for n, s in experiment.system.signals.items() if s.variable.type != "string"
    }
    formulas = _texts(own, "map") or _texts(common, "map")
    traces = traces_in(capture, formulas, variables)
    is_check = "role" in given and choice(given["role"].value, "role", ("fit", "check")) == "check"
    formulas = {name: formulas.get(name, given["file"]) for name in traces}
    found.measurements.append(Measurement(given["file"].value, draft, formulas, traces, is_check))
    found.notes += (f"{given['file'].value}: {note}" for note in capture.notes)
    return experiment


def _unknown(name: str, node: Node, experiment: Experiment, capture: int | None) -> Unknown:
    signal = experiment.system.numeric_signal(name)
    experiment.drivers.check_writable(signal, while_running=False)
    variable = signal.variable
    if variable.type != "real":
        raise BadInputError(f"it is {variable.type}, and only real numbers can be fitted")
    given = {
        key: setting(entry.text(key).value, variable)
        for key, entry in node.fields(name, ("start", "min", "max")).items()
    }
    present = {s.slot: value for s, value in (*experiment.starts, *experiment.faults)}
    start = given.get("start", float(present.get(signal.slot, variable.start or 0.0)))
    if not start and not {"min", "max"} <= given.keys():
        raise BadInputError("it starts at zero, so give `min` and `max`")
    below, above = sorted((start / _REACH, start * _REACH))
    low = given.get("min", below if variable.min is None else max(below, variable.min))
    high = given.get("max", above if variable.max is None else min(above, variable.max))
    if not low < high or ("start" in given and not low <= start <= high):
        raise BadInputError(
            f"its bounds, {low:g} and {high:g}, must rise and hold its start, {start:g}"
        )
    return Unknown(name, variable.unit, min(max(start, low), high), low, high, capture)
