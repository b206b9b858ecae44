"""The shipped product firmware passes its own suite, which catches the bugs that it names."""

from pathlib import Path

import pytest

from contactor_hil import init, run, run_suites
from contactor_hil.orchestrator.files.shipped import PRODUCT_FIRMWARE


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    """One folder for all tests, so that each compiles only the file that it changes."""
    init(folder := tmp_path_factory.mktemp("project"))
    return folder / "product_firmware"


def own_suite(copy):
    return run_suites(copy / "tests/suite.yaml", out="out", report=False, workers=1)


def failures_with(copy, source, sound, faulty):
    """The reason of each case that fails after one change, by the case's name."""
    file = copy / "src" / source
    text = file.read_text()
    assert text.count(sound) == 1
    file.write_text(text.replace(sound, faulty))
    try:
        cases = list(own_suite(copy).cases())
    finally:
        file.write_text(text)
    failures = {case["name"]: case["reason"] for case in cases if case["verdict"] == "failed"}
    assert failures
    return failures


def test_it_runs_by_name_and_counts_its_operation():
    use = {"controller": "product_firmware"}
    assert run("close-hold-open", use=use, out="out", report=False).passed
    assert " operation 1\n" in Path("out/firmware.log").read_text()


def test_a_new_projects_copy_passes_its_suite(copy):
    assert own_suite(copy).passed


def test_only_the_hardware_layer_knows_the_simulator():
    files = [file for file in PRODUCT_FIRMWARE.rglob("*.[ch]") if "chil_" in file.read_text()]
    assert [file.name for file in files] == ["hal_chil.c"]


def test_a_power_cut_shows_a_counter_with_one_copy(copy):
    failures = failures_with(copy, "counter.c", "COPIES 2", "COPIES 1")
    assert all(name.startswith("power cut") for name in failures)
    assert all("COUNT-SURVIVES" in reason for reason in failures.values())


def test_an_ordinary_operation_shows_a_missed_feed(copy):
    store, wait = "counter_increment();", "for (int k = 0; k < 150; k++) hal_sleep();"
    failures = failures_with(copy, "sequence.c", store, store + wait)
    assert "the watchdog is fed" in failures
    assert "watchdog first expired" in failures["power cut in a write [delay=0 ms]"]


def test_a_sweep_over_the_seed_shows_a_race_that_one_run_misses(copy):
    failures = failures_with(copy, "control.c", "hal_interrupts_off();\n    Sums", "Sums")
    assert all(name.startswith("interrupts land") and "seed=0" not in name for name in failures)
    assert all("NO-SAMPLE-LOST" in reason for reason in failures.values())


@pytest.mark.thorough
def test_a_broken_coil_shows_a_missing_check(copy):
    failures = failures_with(copy, "sequence.c", "HOLD_AMPS 0.05f", "HOLD_AMPS 0")
    assert list(failures) == ["the coil breaks"]
