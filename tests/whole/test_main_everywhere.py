"""Firmware with its own main works in campaigns, on a thread, and in exported FMUs."""

import os
import subprocess
import sys
from pathlib import Path

import fmpy
import numpy as np
import pytest
from fmpy.validation import validate_fmu
from looped import looped_project
from places import SUPPORT
from pytest import approx

from contactor_hil import build, explore, export, run, run_suites, sweep
from contactor_hil.fmus import toolchain
from contactor_hil.orchestrator.campaigns.campaign import read_cases
from contactor_hil.orchestrator.campaigns.fingerprint import fingerprint
from contactor_hil.orchestrator.campaigns.knob_reader import Target
from contactor_hil.orchestrator.simulation.options import Options

QUICK = {"out": "out", "workers": 1, "report": False}
RESETS = "controller.watchdog_resets"
SUITE = """
    format: 1
    rated: {min: 100 V, max: 250 V}
    cases:
      - {name: dip, test: dip, set: {level: 70 %, duration: 10 ms}}
"""


@pytest.fixture(scope="module")
def use(tmp_path_factory):
    return {"controller": looped_project(tmp_path_factory.mktemp("looped"))}


@pytest.fixture(scope="module")
def stalling(tmp_path_factory):
    """Its watchdog expires once, too early and too briefly to trouble the contactor."""
    return {"controller": looped_project(tmp_path_factory.mktemp("stalling"), "boots == 41")}


def test_an_expiry_fails_a_case_that_would_pass(write, use, stalling):
    file = write("suite.yaml", SUITE)
    assert run_suites(file, use=use, **QUICK).passed
    [case] = run_suites(file, use=stalling, **QUICK).cases()
    assert [check["name"] for check in case["failed_checks"]] == [RESETS]
    assert case["verdict"] == "failed"


def test_an_expiry_is_not_taken_for_a_threshold(write):
    file = write(
        "sweep.yaml",
        """
        format: 1
        test: dip
        set: {level: 70 %, duration: 10 ms}
        search: {controller.temperature_mon: {from: 0 V, to: 3 V, resolution: 2 V}}
        """,
    )
    hot = {"controller": looped_project(Path(), "is_hot && boots == 41")}
    [case] = sweep(file, use=hot, **QUICK).cases()
    assert case["verdict"] == "failed" and RESETS in case["reason"]


def test_exploring_finds_an_expiry(use, stalling):
    assert not explore(use=use, cases=2, **QUICK)["counterexample"]
    assert explore(use=stalling, cases=2, **QUICK)["verdict"] == "failed"
    [check] = run("out/counterexample.yaml", use=stalling).checks
    assert (check["name"], check["passed"]) == (RESETS, False)


@pytest.mark.thorough
def test_every_file_of_the_project_counts_in_a_campaign_s_fingerprint(write):
    options = Options.given(use={"controller": looped_project(Path())})
    file, found = write("suite.yaml", SUITE), []
    for name, text in (
        ("start.bin", "\x28"),
        ("start.bin", "\x28"),
        ("start.bin", "\x29"),
        ("looped.h", "#define STALLS true\n"),
        ("looped.c", Path("looped.c").read_text().replace("5000", "6000")),
    ):
        Path(name).write_text(text)
        found.append(fingerprint(read_cases([file], Target(options), False)))
    assert found[0] == found[1] and len(set(found)) == 4


@pytest.mark.exercises_c
def test_a_thread_of_its_own_changes_nothing(scenario, use):
    def signals(has_thread):
        text = f"""
            system: contactor
            algorithm: jacobi
            components: {{controller: {{own_thread: {has_thread}}}}}
            set: {{ecc.supply_on: true}}
            stop: 20 ms
        """
        return run(scenario(text), use=use).signals

    plain, threaded = signals("false"), signals("true")
    assert threaded["controller.boots"][-1] == 41
    assert all(np.array_equal(plain[name], threaded[name]) for name in plain)


@pytest.mark.exercises_c
def test_the_firmware_runs_as_an_fmi_3_fmu(use):
    [fmu] = build(use["controller"], fmi=3)
    assert validate_fmu(str(fmu)) == []
    starts = {"card_powered": True, "temperature_mon": 2.0}
    end = fmpy.simulate_fmu(fmu, stop_time=0.01, output_interval=1e-3, start_values=starts)[-1]
    assert [end[name] for name in ("boots", "state.mode", "fault_led")] == [41, -1, True]


@pytest.mark.exercises_c
@pytest.mark.parametrize("fmi", [2, pytest.param(3, marks=pytest.mark.thorough)])
def test_the_exported_system_has_the_pins_and_the_watchdog(use, fmi):
    settings = {"ecc.supply_on": True, "controller.aux_closed": True}
    export("contactor", "whole.fmu", use=use, set=settings, fmi=fmi)
    assert validate_fmu("whole.fmu") == []
    end = fmpy.simulate_fmu("whole.fmu", stop_time=0.06, output_interval=1e-3)[-1]
    direct = run("contactor", use=use, set=settings, stop="60 ms").signals
    for name in ("controller.state.mode", "controller.boots", "mechanics.first_touch_time"):
        assert end[name] == approx(direct[name][-1]) and end[name] > 0
    assert run("whole.fmu", stop="30 ms", set={"whole.controller.stall": True}).verdict == "failed"


@pytest.mark.thorough
def test_under_wine_it_does_what_it_does_on_linux(cross_compiler, tool, stalling, tmp_path):
    host = [SUPPORT / "c/host.c", "-DEACH=1", f"-I{toolchain.fmi_headers()}", "-o"]
    zig = [sys.executable, "-m", "ziglang", "cc", "-target", "x86_64-windows-gnu", "-O3", "-s"]
    subprocess.run([*zig, *host, "host.exe"], check=True)
    subprocess.run([*toolchain.compiler(), *host, "host", "-ldl"], check=True)
    powered = {"controller.card_powered": True}
    export(
        "contactor",
        "card.fmu",
        use=stalling,
        without=["ecc", "electromagnet", "mechanics"],
        set=powered,
        platforms=["windows", "linux"],
    )
    folder = Path(fmpy.extract("card.fmu", tmp_path / "card"))
    description = fmpy.read_model_description(folder)
    references = {v.name: v.valueReference for v in description.modelVariables}
    ports = [references["controller.v_mon"], 2, references["controller.pwm_frequency"]]
    environment = {**os.environ, "WINEPREFIX": str(tmp_path / "wine"), "WINEDEBUG": "-all"}
    for program, binary, drive in (
        ([tool("wine", "wine64"), "host.exe"], "win64/*", "/Z:"),
        (["./host"], "linux64/*", ""),
    ):
        uri = (folder / "resources").as_uri().replace("file://", f"file://{drive}")
        library = next(folder.glob(f"binaries/{binary}")).relative_to(tmp_path)
        command = map(str, [*program, library, uri, description.guid, *ports])
        done = subprocess.run(list(command), capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        lines = [line.split() for line in done.stdout.splitlines()]
        boots = [(float(line[0]), int(line[2])) for line in lines if "boot" in line]
        # A write of 100 us, the watchdog's 5 ms, the rest of that step of 50 us, and a write again.
        assert boots == [(approx(1e-4, abs=5e-6), 41), (approx(5.25e-3, abs=5e-6), 42)] * 2
        assert [line for line in lines if "boot" not in line] == [["20000"]] * 2
