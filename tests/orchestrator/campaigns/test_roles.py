"""Suites and the verbs of a test work on a system whose components have other names."""

import re

import pytest

from contactor_hil import BadInputError, run_suites
from contactor_hil.orchestrator.files.shipped import shipped_systems
from contactor_hil.orchestrator.product.metrics import TEST_ROLES

NAMES = {"controller": "mcu", "ecc": "card", "electromagnet": "coil", "mechanics": "frame"}
CASES = """
format: 1
cases:
  - name: dip
    test: dip
    set: {voltage: 120 V, frequency: 60 Hz, phase: 20 deg, duration: 1 cycle, angle: 90 deg}
  - {name: ramp, test: ramp, set: {duration: 0.5 s, temperature: 80 degC, tilt: 20 deg}}
  - name: plc
    test: operate
    set: {plc_control: true, controller.plc_on.bounce: 5 ms, ecc.source_resistance: 2 Ohm}
  - {name: faults, test: operate, set: {current_monitor.gain: 0.9, shorted_turns: 5 %}}
"""


def renamed(write, without=()):
    roles = (
        f"  {role}: {usual.name}\n" for role, usual in TEST_ROLES.items() if role not in without
    )
    text = re.sub(r"  plc_\w+: .*\n", "", shipped_systems()["contactor"].read_text())
    text = text.replace("roles:\n", "roles:\n" + "".join(roles))
    for old, new in NAMES.items():
        text = re.sub(rf"\b{old}\.", f"{new}.", text).replace(f"  {old}:", f"  {new}:")
    return write("renamed.yaml", text)


def run(write, **options):
    return run_suites(write("suite.yaml", CASES), out="out", workers=1, report=False, **options)


def test_other_names_give_the_same_results(write):
    usual = [case["metrics"] for case in run(write).cases()]
    campaign = run(write, system=renamed(write))
    assert campaign.passed
    assert [case["metrics"] for case in campaign.cases()] == usual


def test_a_missing_role_is_named(write):
    with pytest.raises(BadInputError, match="needs a signal with the role `supply_voltage`"):
        run(write, system=renamed(write, without=["supply_voltage"]))


def test_set_takes_a_fault_on_a_role(write):
    assert run(write, set={"voltage_monitor.gain": 0}).summary["counts"]["passed"] == 0
