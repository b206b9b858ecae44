"""The shipped suites catch faulty firmware, and pass sound firmware of two structures."""

import runpy

import pytest
from places import ROOT

from contactor_hil import run_suites
from contactor_hil.orchestrator.campaigns.campaign import read_cases
from contactor_hil.orchestrator.campaigns.knob_reader import Target
from contactor_hil.orchestrator.campaigns.running import run_case
from contactor_hil.orchestrator.files.shipped import shipped_suites
from contactor_hil.orchestrator.simulation.options import Options

BENCHMARK = runpy.run_path(ROOT / "benchmarks" / "firmware_mutants.py")


def result(suite, name, firmware):
    cases = read_cases([suite], Target(Options.given(use={"controller": firmware})), False)
    names = [group.case_name(index) for group in cases.groups for index in range(group.count)]
    return run_case(cases, names.index(name) + 1)[0]


def test_each_mutant_is_another_firmware(tmp_path):
    names = [*BENCHMARK["MUTANTS"], *BENCHMARK["FAULT_MUTANTS"]]
    files = [BENCHMARK["EXAMPLE"], *(BENCHMARK["write_mutant"](name, tmp_path) for name in names)]
    assert len({file.read_text() for file in files}) == len(names) + 1


def test_the_shipped_suites_can_run_together():
    assert len(read_cases(list(shipped_suites()), Target(Options()), False).suites) == 8


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.thorough)


@pytest.mark.parametrize(
    ("mutant", "suite", "case", "words"),
    [CASES],
)
def test_a_case_tells_a_mutant_from_the_example(tmp_path, mutant, suite, case, words):
    faulty = result(suite, case, BENCHMARK["write_mutant"](mutant, tmp_path))
    assert faulty["verdict"] == "failed" and words in faulty["reason"]
    assert result(suite, case, "example_firmware")["verdict"] == "passed"


@pytest.mark.thorough
def test_firmware_of_another_structure_passes_every_suite():
    use = {"controller": ROOT / "benchmarks" / "second_firmware.c"}
    campaign = run_suites(*shipped_suites(), use=use, out="out", report=False)
    assert [case["name"] for case in campaign.cases() if case["verdict"] != "passed"] == []
    assert campaign.passed
