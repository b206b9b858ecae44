"""The requirements and the CI recipe of a new project."""

import re
import shlex
from pathlib import Path

from ruamel.yaml import YAML

from contactor_hil import init, run
from contactor_hil.orchestrator.cli.app import chil


def test_the_scenario_exercises_the_projects_own_requirements():
    init()
    assert {result["verdict"] for result in run("scenario.yaml").requirements} == {"passed"}
    file = Path("requirements.yaml")
    file.write_text(file.read_text().replace("$max_hold_power", "1 W"))
    assert run("scenario.yaml").verdict == "failed"


def test_the_commands_of_the_workflow_parse():
    init()
    workflow = YAML(typ="safe").load(Path(".github/workflows/chil.yml"))
    script = "\n".join(step.get("run", "") for step in workflow["jobs"]["test"]["steps"])
    commands = [shlex.split(line) for line in re.findall(r"^chil ([^|\n]*)", script, re.M)]
    assert [name for name, *_ in commands] == ["test", "explore", "test", "compare"]
    for name, *arguments in commands:
        chil.commands[name].make_context(name, arguments)
