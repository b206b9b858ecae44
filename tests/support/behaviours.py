"""Runs the test firmware c/behaviours.c alone, without a plant."""

import re
from pathlib import Path

from contactor_hil import run

SOURCE = Path(__file__).parent / "c" / "behaviours.c"
BEHAVIOURS = re.findall(r"\w+", re.search(r"\nenum \{(.*?)\}", SOURCE.read_text(), re.DOTALL)[1])
FILE = SOURCE.with_suffix(".yaml")
# The same project, for a test to change and to save elsewhere.
PROJECT = FILE.read_text().replace(SOURCE.name, repr(SOURCE.as_posix()))


def volts(behaviour):
    return BEHAVIOURS.index(behaviour) / 10


def place_of(comment):
    """The file and line of the source that hold this text."""
    lines = SOURCE.read_text().splitlines()
    return f"{SOURCE.name}:{1 + next(k for k, line in enumerate(lines) if comment in line)}"


def scenario_of(folder, behaviour, more="", project=None, stop="10 ms"):
    firmware = folder / "firmware.yaml" if project else FILE
    if project:
        firmware.write_text(project)
    file = folder / "scenario.yaml"
    values = f"c.card_powered: true, c.which: {volts(behaviour)}"
    components = f"components: {{c: {firmware.as_posix()!r}}}"
    file.write_text(f"format: 1\n{components}\nstop: {stop}\nset: {{{values}}}\n{more}")
    return file


def behave(folder, behaviour, more="", project=None, stop="10 ms", **options):
    return run(scenario_of(folder, behaviour, more, project, stop), **options)


def last(result, *names):
    values = [result.signals[f"c.{name}"][-1] for name in names]
    return values if len(names) > 1 else values[0]
