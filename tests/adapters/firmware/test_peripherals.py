"""The watchdog, resets, stored data, declared pins, watched variables and the log."""

import ctypes

import fmpy
import numpy as np
import pytest
from behaviours import PROJECT, behave, last, place_of, volts
from fmpy.validation import validate_fmu
from pytest import approx

import contactor_hil
from contactor_hil import BadInputError, run
from contactor_hil.adapters.firmware.record import Record
from contactor_hil.orchestrator.master.layout import Shared

pytestmark = pytest.mark.exercises_c

POWER, WATCHDOG, SOFTWARE = range(3)
PROBES = ("probe1", "probe2", "probe3", "probe4")


def outage(at):
    return f"events: [{{at: {at}, set: {{c.card_powered: false}}, for: 1 ms}}]\n"


def test_an_expiry_resets_the_card_and_fails_the_run(tmp_path):
    result = behave(tmp_path, "WATCHDOG")
    assert last(result, "watchdog_resets", "probe1", "probe2") == [1, WATCHDOG, 1]
    assert result.verdict == "failed"
    [check] = result.checks
    assert check["time"] == approx(5e-3, abs=1e-5)
    assert place_of("starves the watchdog") in check["note"]


@pytest.mark.parametrize(("limits", "verdict"), [("{max: 1}", "passed"), ("{max: 0}", "failed")])
def test_an_expectation_on_the_count_decides_instead(tmp_path, limits, verdict):
    result = behave(tmp_path, "WATCHDOG", f"expect: {{c.watchdog_resets: {limits}}}")
    assert (result.verdict, len(result.checks)) == (verdict, 1)


def test_the_count_survives_a_loss_of_power(tmp_path):
    result = behave(tmp_path, "WATCHDOG", outage("7 ms"))
    assert last(result, "watchdog_resets", "probe1") == [1, POWER]
    assert result.verdict == "failed"


def test_tick_firmware_has_the_watchdog_and_the_memory_too(firmware, scenario, tmp_path):
    source = firmware(
        """uint8_t boots;
        chil_nvm_read(0, &boots, 1);
        if (!ticks++) chil_watchdog_start(1000), boots++, chil_nvm_write(0, &boots, 1);
        chil_probe(1, boots);""",
        "static int ticks;",
    )
    (tmp_path / "ticks.yaml").write_text(f"format: 1\nsources: {source}\nnvm: 1")
    result = run(scenario("components: {c: ticks.yaml}\nstop: 5 ms\nset: {c.card_powered: true}"))
    assert last(result, "watchdog_resets", "probe1") == [4, 4]
    assert result.verdict == "failed"


def test_the_firmware_can_reset_the_card(tmp_path):
    result = behave(tmp_path, "SOFT_RESET")
    assert result.passed
    assert last(result, "probe1", "watchdog_resets") == [SOFTWARE, 0]
    assert 1000 <= last(result, "only_written") <= 1003


@pytest.mark.parametrize(
    ("at", "stored"),
    [("250 us", [1, 2, 0xFF, 40]), ("150 us", [1, 0xFF, 30, 40]), ("450 us", [1, 2, 3, 4])],
)
def test_a_loss_of_power_tears_only_a_write_under_way(tmp_path, at, stored):
    (tmp_path / "start.bin").write_bytes(bytes([7, 8, 10, 20, 30, 40]))
    project, out = PROJECT + "nvm_file: start.bin", tmp_path / "out"
    result = behave(tmp_path, "STORE", outage(at), project, step="50 us", out=out)
    assert last(result, *PROBES) == stored
    assert list((out / "nvm.bin").read_bytes()) == [7, 8, *stored, 0xFF, 0xFF]
    assert ("torn" in (out / "firmware.log").read_text()) == (stored != [1, 2, 3, 4])


def test_each_run_starts_erased_and_a_write_takes_time(tmp_path):
    for _ in range(2):
        result = behave(tmp_path, "STORE")
        assert last(result, *PROBES) == [0xFF] * 4
        assert 400 <= last(result, "own_count") <= 410


def test_declared_pins_and_watched_variables_are_signals(tmp_path):
    more = """
events: [{at: 5 ms, set: {c.aux_closed: true}}]
requirements:
  - id: LED
    after: c.aux_closed
    within: 0.3 ms
    expect: c.state.mode == MODE_FAULT and not c.fault_led
"""
    result = behave(tmp_path, "PINS", more)
    assert result.passed
    assert list(dict.fromkeys(result.signals["c.state.mode"])) == [5, 0, -2]
    assert np.any(result.signals["c.fault_led"])
    assert last(result, "state.flag", "state.level", "third") == [1, -1.25, 200]


def test_printed_lines_get_their_time_and_stay_text(tmp_path):
    behave(tmp_path, "PRINT", out=tmp_path / "out")
    lines = [
        line.split(" ", 1) for line in (tmp_path / "out/firmware.log").read_text().splitlines()
    ]
    assert [text for _, text in lines] == ["<b>one line</b>", "and another", "puts", f"{7:300}"]
    assert [float(time) for time, _ in lines] == approx([0, 1.5e-3, 1.5e-3, 1.5e-3], abs=5e-6)
    assert "&lt;b&gt;one line" in (tmp_path / "out/report.html").read_text()
    behave(tmp_path, "SLEEP", out=tmp_path / "out", report=False)
    assert not (tmp_path / "out/firmware.log").exists()


def test_a_full_log_keeps_its_end_and_says_so(tmp_path):
    result = behave(tmp_path, "FLOOD", out=tmp_path / "out", report=False)
    numbers = [
        int(line.split()[1]) for line in (tmp_path / "out/firmware.log").read_text().splitlines()
    ]
    assert numbers == list(range(numbers[0], 6000))
    assert f"the first {numbers[0] * 1010:,} bytes are gone" in " ".join(result.summary["notes"])


def test_the_record_fits_the_master_s_annex():
    assert ctypes.sizeof(Record) <= Shared.annex.size


def test_the_exported_fmu_runs_in_fmpy_and_its_watchdog_still_counts(tmp_path):
    (tmp_path / "firmware.yaml").write_text(PROJECT)
    [fmu] = contactor_hil.build(tmp_path / "firmware.yaml", out=tmp_path)
    assert validate_fmu(str(fmu)) == []
    starts = {"card_powered": True, "which": volts("SPIN")}
    found = fmpy.simulate_fmu(fmu, stop_time=0.01, output_interval=1e-3, start_values=starts)
    assert found["own_count"][-1] == 99
    assert behave(tmp_path, "WATCHDOG", use={"c": fmu}).verdict == "failed"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("slow_handler", "slow_handlr", r"firmware.yaml:4.*slow_handlr.*slow_handler"),
        ("main: main", "main: deeper", "deeper is static"),
        ("own_count", "own_cont", r"firmware.yaml:9.*own_cont.*own_count"),
        ("state.flag", "state.flags", "flags.*flag"),
        ("state.flag", "state", "state.mode, state.window"),
        ("window[2]", "window[4]", "elements 0 to 3"),
        ("state.flag", "here", r"inside deeper\(\)"),
        ("state.flag", "shared as duty", "the card has a variable of this name"),
        ("fault_led: output", "led: output", "CHIL_PIN_FAULT_LED.*CHIL_PIN_LED"),
        ("fault_led: output", "fault_led: out", "input.*output"),
        ("main: main", "", "`interrupts` goes with `main`"),
        ("nvm: 8", "nvm: 1 MB", "1 to 65536 bytes"),
    ],
)
def test_a_wrong_name_is_refused_with_the_choices(tmp_path, old, new, words):
    with pytest.raises(BadInputError, match=f"(?s){words}"):
        behave(tmp_path, "SLEEP", project=PROJECT.replace(old, new))
