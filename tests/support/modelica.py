"""Runs OpenModelica on Export.mo, in the working folder."""

import csv
import os
import subprocess
from pathlib import Path

import numpy as np


def omc_script(program, *commands):
    lines = ['loadFile("Export.mo");', *(f"{command}; getErrorString();" for command in commands)]
    Path("script.mos").write_text("\n".join(lines))
    done = subprocess.run(
        [program, "script.mos"],
        env={**os.environ, "CFLAGS": ""},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert "Error" not in done.stdout, done.stdout
    return done.stdout


def simulate(program, pattern, model="Export.Scenario", *before):
    options = f'outputFormat="csv", variableFilter="{pattern}", cflags="-O0"'
    said = omc_script(program, *before, f"simulate({model}, {options})")
    assert "The simulation finished successfully" in said, said
    with Path(f"{model}_res.csv").open() as file:
        names, *rows = csv.reader(file)
    columns = zip(names, np.array(rows, float).T, strict=True)
    return {name.removeprefix("system."): values for name, values in columns}
