"""The default system as one C function: the speed that no master can pass.

The FMUs' sources are compiled together, so that the compiler removes their FMI calls.
"""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

import fmpy
from ruamel.yaml import YAML

import contactor_hil

SYSTEM = Path(__file__).parent.parent / "scenarios" / "systems" / "contactor.yaml"
STEP, SECONDS = 50e-6, 40
MAIN = """\
#define _POSIX_C_SOURCE 200809L
#include <stdio.h>
#include <time.h>
#include "fmi2FunctionTypes.h"
%(declarations)s
__attribute__((flatten)) int main(void) {
    struct timespec start, end;
%(starts)s
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (long tick = 0; tick < %(steps)d; tick++) {
        ecc_supply_on = tick %% 16000 >= 2000 && tick %% 16000 < 12000;
%(step)s
    }
    clock_gettime(CLOCK_MONOTONIC, &end);
    double seconds = (end.tv_sec - start.tv_sec) + 1e-9 * (end.tv_nsec - start.tv_nsec);
    printf("%%.6g %%d\\n", seconds, mechanics_touch_count);
}
"""
PREFIXING = """
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)
#undef fmi2FullName
#define fmi2FullName(name) JOIN(FMI2_FUNCTION_PREFIX, name)
"""
CALLS = ("Instantiate", "EnterInitializationMode", "ExitInitializationMode", "DoStep")
TYPES = ("Real", "Integer", "Boolean")


def build_joined(folder: Path) -> Path:
    """The program prints its seconds for `SECONDS` of cycling, and the count of touches."""
    system = YAML(typ="safe").load(SYSTEM)
    sources = dict(reversed(wire.split(" -> ")) for wire in system["connections"])
    sources["ecc.supply_on"] = "ecc.supply_on"
    parts: dict[str, list[str]] = {"declarations": [], "starts": [], "step": []}
    files = []
    for name, model in system["components"].items():
        (fmu,) = contactor_hil.build(model, out=folder)
        files.append(Path(fmpy.extract(fmu, folder / name), "sources", f"{model}.c"))
        for part, line in _lines(folder, name, model, fmpy.read_model_description(fmu), sources):
            parts[part].append(line)
    texts = {part: "\n".join(lines) for part, lines in parts.items()}
    (main := folder / "joined.c").write_text(MAIN % {**texts, "steps": round(SECONDS / STEP)})
    flags = (
        "-O3",
        "-flto",
        "-flto-partition=one",
        "-fno-math-errno",
        "-fno-trapping-math",
        "-ffp-contract=off",
    )
    # FMPy's headers leave out the prefix by which the models' functions differ.
    headers = shutil.copytree(Path(fmpy.__file__).with_name("c-code"), folder / "headers")
    text = (headers / "fmi2Functions.h").read_text()
    (headers / "fmi2Functions.h").write_text(text + PREFIXING)
    program = folder / "joined"
    subprocess.run(["cc", *flags, f"-I{headers}", "-o", program, main, *files, "-lm"], check=True)
    return program


def _lines(
    folder: Path,
    name: str,
    model: str,
    about: fmpy.model_description.ModelDescription,
    sources: dict[str, str],
) -> Iterator[tuple[str, str]]:
    def call(verb: str, variable: fmpy.model_description.ModelVariable, signal: str) -> str:
        place = f"(unsigned[]){{{variable.valueReference}}}, 1, &{signal.replace('.', '_')}"
        return f"{model}_fmi2{verb}{variable.type}({name}, {place});"

    for function in (*CALLS, *(verb + kind for verb in ("Set", "Get") for kind in TYPES)):
        yield "declarations", f"fmi2{function}TYPE {model}_fmi2{function};"
    resources = (folder / name / "resources").as_uri()
    opening = f'"{name}", fmi2CoSimulation, "{about.guid}", "{resources}", NULL, 0, 0'
    yield "starts", f"fmi2Component {name} = {model}_fmi2Instantiate({opening});"
    yield "starts", "".join(f"{model}_fmi2{function}({name});" for function in CALLS[1:3])
    variables = {f"{name}.{variable.name}": variable for variable in about.modelVariables}
    for signal in (signal for signal in variables if signal in sources):
        yield "step", call("Set", variables[signal], sources[signal])
    yield "step", f"{model}_fmi2DoStep({name}, (double)tick * {STEP}, {STEP}, fmi2True);"
    for signal in (s for s in variables if s in (*sources.values(), "mechanics.touch_count")):
        yield "declarations", f"static fmi2{variables[signal].type} {signal.replace('.', '_')};"
        if variables[signal].causality == "output":
            yield "step", call("Get", variables[signal], signal)
            yield "starts", call("Get", variables[signal], signal)
