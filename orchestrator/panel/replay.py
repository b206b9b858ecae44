"""Writes what was done at a panel as a scenario that does it again."""

import json
from dataclasses import dataclass, field
from decimal import Decimal
from fractions import Fraction

from contactor_hil.fmus.errors import BadInputError

from ..scenario.reading import FORMAT, MOST_EVENTS
from ..scenario.shipped import FOLDER
from .session import Session


@dataclass(frozen=True)
class Origin:
    """What the command line added to the scenario."""

    set: dict[str, str] = field(default_factory=dict)
    use: tuple[str, ...] = ()
    has_contactor: bool = False
    bench: str | None = None


def _quoted(value: object) -> str:
    return json.dumps(str(value), ensure_ascii=False)


def _time(seconds: Fraction) -> str:
    return f"{(Decimal(seconds.numerator) / seconds.denominator).normalize():f} s"


def scenario_text(session: Session, origin: Origin) -> str:
    """Files of the user's are named in full, since a browser may save this anywhere."""
    experiment, end = session.experiment, session.tick
    draft, step = experiment.draft, experiment.step
    done = sorted(
        (entry for entry in session.changes if entry[0] <= end), key=lambda entry: entry[0]
    )
    if not session.changes_are_whole or len(done) + len(draft.events) > MOST_EVENTS:
        raise BadInputError(
            f"more than {MOST_EVENTS} changes cannot be saved; stop and start again"
        )
    lines = [f"# It ran with --bench {_quoted(origin.bench)}."] * bool(origin.bench)
    lines += [f"format: {FORMAT}", "description: Recorded at the panel"]
    lines.append(
        f"scenario: {_quoted(draft.file.stem if draft.file.is_relative_to(FOLDER) else draft.file)}"
    )
    if origin.has_contactor and (product := draft.product):
        lines.append(
            "contactor: "
            f"{_quoted(product.file.stem if product.file.is_relative_to(FOLDER) else product.file)}"
        )
    swapped = {
        name: draft.card if draft.card and name == "controller" else draft.components[name]
        for name in origin.use
    }
    sections = {
        "components": {name: part.source.named_in_full() for name, part in swapped.items()},
        "parameters": {n: value for n, value in origin.set.items() if n in draft.parameters},
        "set": {n: value for n, value in origin.set.items() if n not in draft.parameters},
    }
    for key, entries in sections.items():
        lines += [f"{key}:"] * bool(entries) + [
            f"  {_quoted(n)}: {_quoted(v)}" for n, v in entries.items()
        ]
    lines += [f"step: {_time(step)}", f"stop: {_time(max(end, 1) * step)}", "events:"]
    for tick, change in done:
        value = json.dumps(change.signal.variable.typed(change.value))
        lines.append(
            f"  - {{at: {_time(tick * step)}, set: {{{_quoted(change.signal.name)}: {value}}}}}"
        )
    return "\n".join([*lines, "expect: {}", ""])
