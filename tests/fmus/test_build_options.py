"""Other platforms, black boxes and PythonFMUs."""

import os
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import fmpy
import pytest
from fmpy.validation import validate_fmu
from foreign import repacked
from places import SUPPORT
from pytest import approx

from contactor_hil import BadInputError, build, export, inspect, run
from contactor_hil.fmus import toolchain
from contactor_hil.fmus.platforms import PLATFORMS
from contactor_hil.orchestrator.master.process import loop_sources

BEYOND_THE_SUBSET = """
    import numpy as np
    from gains import GAIN
    from contactor_hil.models import Input, Model, Output, Parameter

    class Median(Model):
        u = Input(0.0, "A", "input")
        y = Output(0.0, "A", "running median")
        limit = Parameter(9.0, "A", "highest input")

        def initialize(self):
            self.history = []

        def step(self, dt):
            if self.u > self.limit:
                raise OverflowError("100% too much")
            self.history.append(self.u)
            self.y = GAIN * float(np.median(self.history[-3:]))
"""


def names_in(file):
    with zipfile.ZipFile(file) as archive:
        return archive.namelist()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("fmi", "folders"),
    [
        (2, {"win64", "linux64", "darwin64", "aarch64-linux", "aarch64-darwin"}),
        (3, set(PLATFORMS)),
    ],
)
def test_every_platform_in_one_fmu(cross_compiler, reference, fmi, folders):
    (file,) = build("electromagnet", fmi=fmi, platforms=["all"])
    assert validate_fmu(str(file)) == []
    with zipfile.ZipFile(file) as archive:
        binaries = {n.split("/")[1]: archive.read(n) for n in archive.namelist() if "binaries" in n}
    assert set(binaries) == folders
    assert {data[:2] for data in binaries.values()} == {b"MZ", b"\x7fE", b"\xcf\xfa"}
    assert binaries["aarch64-linux"][18] == 183
    versions = re.findall(rb"GLIBC_2\.(\d+)", b"".join(binaries.values()))
    assert max(map(int, versions)) <= 17
    swapped = run("close-hold-open", use={"electromagnet": file})
    assert swapped.metrics == approx(reference.metrics, rel=1e-9)


@pytest.mark.thorough
@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_loop_compiles_for_every_platform(cross_compiler, platform):
    library = toolchain.shared_library(loop_sources(), "master.c", PLATFORMS[platform])
    assert b"chil_advance" in library.read_bytes()


@pytest.mark.thorough
def test_windows_binaries_under_wine_agree_with_linux(cross_compiler, tool, tmp_path):
    wine, host = (
        tool("wine", "wine64"),
        [SUPPORT / "c/host.c", f"-I{toolchain.fmi_headers()}", "-o"],
    )
    zig = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-O3", "-s"]
    subprocess.run([*zig, *host, "host.exe"], check=True)
    subprocess.run([*toolchain.compiler(), *host, "host", "-ldl"], check=True)
    platforms = ["windows", "linux"]
    magnet, mechanics = build("electromagnet", "mechanics2", platforms=platforms)
    settings = {"ecc.supply_on": True, "ecc.release": True}
    export("open-loop", "plant.fmu", set=settings, platforms=platforms)
    probes = (
        (magnet, "source_voltage", 50, "force"),
        (mechanics, "force", 400, "contact_position"),
        (Path("plant.fmu"), "ecc.duty", 0.5, "mechanics.anchor_position"),
    )
    printed = []
    for command, binary, drive in (
        ([wine, "host.exe"], "win64/*", "/Z:"),
        (["./host"], "linux64/*", ""),
    ):
        for file, variable, value, output in probes:
            folder = Path(fmpy.extract(file, tmp_path / "été 1" / file.stem))
            description = fmpy.read_model_description(folder)
            references = {v.name: v.valueReference for v in description.modelVariables}
            uri = (folder / "resources").as_uri().replace("file://", f"file://{drive}")
            library = next(folder.glob(f"binaries/{binary}")).rename(f"{file.stem}.library")
            command += [f"./{library}", uri, description.guid]
            command += [references[variable], value, references[output]]
        environment = {**os.environ, "WINEPREFIX": str(tmp_path / "wine"), "WINEDEBUG": "-all"}
        done = subprocess.run(
            list(map(str, command)), capture_output=True, env={**environment, "LC_ALL": "C.UTF-8"}
        )
        assert done.returncode == 0, done.stderr
        printed.append([float(line) for line in done.stdout.split()])
    assert printed[0] == approx(printed[1], rel=1e-9)
    assert len(set(printed[1]) - {0, 0.012}) == 3


def test_a_black_box_shows_only_its_ports_and_chosen_parameters(reference):
    (file,) = build("electromagnet", black_box=True, expose=["coil_temperature"])
    assert validate_fmu(str(file)) == []
    assert not [name for name in names_in(file) if name.startswith(("sources", "resources"))]
    variables = inspect(file)["variables"]
    assert [n for n, v in variables.items() if v["causality"] == "parameter"] == [
        "coil_temperature"
    ]
    with zipfile.ZipFile(file) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert b"coil_temperature" in content
    assert not re.search(b"coil_resistance|operating_point|turns", content)
    assert run("close-hold-open", use={"electromagnet": file}).metrics == reference.metrics


def test_each_fmu_documents_itself(built_in_fmus):
    with zipfile.ZipFile(built_in_fmus["mechanics2"]) as archive:
        page = archive.read("documentation/index.html").decode()
    assert "0 &lt;= x &lt;= l" in page
    assert re.search(r"core_restitution</td><td>1</td>\s*<td>0.458", page)


@pytest.mark.parametrize("version", ["built_in_fmus", "fmi3_fmus"])
def test_our_fmus_are_compiled_when_their_binary_is_gone(request, reference, version):
    def strip(files):
        files.pop(next(name for name in files if name.startswith("binaries")))

    file = repacked(request.getfixturevalue(version)["ecc"], Path("ecc.fmu"), strip)
    assert run("close-hold-open", use={"ecc": file}).metrics == approx(reference.metrics)


def test_python_fmus_equal_native_ones_and_mix_with_them(cycle):
    magnet, controller = build("electromagnet", "controller", backend="python")
    assert validate_fmu(str(magnet)) == validate_fmu(str(controller)) == []
    options = {"stop": 0.15, "set": {"electromagnet.turns": 950}}
    mixed = run(cycle(), use={"electromagnet": magnet, "controller": controller}, **options)
    for name, values in run(cycle(), **options).signals.items():
        assert mixed.signals[name] == approx(values, rel=1e-9), name
    assert mixed.metrics["closing_time"]


def test_python_beyond_the_subset(scenario, write):
    write("median.py", BEYOND_THE_SUBSET)
    write("gains.py", "GAIN = 2")
    with pytest.raises(BadInputError, match=r"median\.py:11"):
        build("median.py:Median")
    file = scenario("""
        components: {m: {source: median.py:Median, backend: python}}
        events:
          - {at: 2, for: 1, set: {m.u: 8}}
          - {at: 4, set: {m.u: 3}}
          - {at: 7, set: {m.limit: 1}}
        step: 1
        stop: 9
    """)
    result = run(file)
    assert list(result.signals["m.y"]) == [0, 0, 0, 0, 0, 6, 6, 6]
    assert "OverflowError: 100% too much" in result.summary["reason"]

    (fmu,) = build("median.py:Median", backend="python")
    Path("gains.py").unlink()
    script = f"import fmpy; print(fmpy.simulate_fmu('{fmu}', start_values={{'u': 4}})['y'][-1])"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "8.0\n", done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"platforms": ["windos"]}, "Did you mean 'windows'"),
        ({"fmi": 1}, "Choices: 2, 3"),
        ({"backend": "java"}, "Choices: native, python"),
        ({"backend": "python", "fmi": 3}, "makes FMI 2 FMUs"),
        ({"expose": ["supply_level"]}, "goes with --black-box"),
        ({"black_box": True, "expose": "suply_level"}, "Did you mean 'supply_level'"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(BadInputError, match=message):
        build("ecc", **options)


def test_an_fmu_for_this_processor_alone_is_not_exported(monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O2 -march=native")
    with pytest.raises(BadInputError, match="could crash on another machine"):
        build("ecc")


def test_zig_builds_for_any_processor(cross_compiler, monkeypatch):
    monkeypatch.setenv("CC", f"{sys.executable} -m ziglang cc")
    command = [*toolchain.compiler(), "-dM", "-E", "-x", "c", os.devnull]
    macros = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "__STDC__" in macros and "__AVX__" not in macros
