"""The outputs end at their safe values, as the virtual device's state file shows."""

import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from processes import wait_for, workers_of
from pytest import approx
from virtual_outputs import outputs_of

import contactor_hil
from contactor_hil import BadInputError, InvalidRunError, Simulation, load_result, run
from contactor_hil.orchestrator.controllers.bench_file import read_bench

# Not all zero, which an untouched device would have too.
SAFE = {"v_mon": 0.25, "i_mon": 3.0, "card_powered": 0, "plc_on": 1, "plc_control": 0}
HOLDING = """
    stop: 1000 s
    step: 200 us
    overrun_budget: 100 %
    lateness_limit: 10 s
    record: {every: 10 ms}
    set: {ecc.supply_on: true, ecc.supply_frequency: 0}
"""


@pytest.fixture
def kept(bench):
    return bench("""
        watchdog: 2 s
        virtual: {state: device.bin}
        to_card:
          v_mon: {channel: ao0, safe: 0.25 V}
          i_mon: {channel: ao1, safe: 3 V}
          plc_on: {channel: port0/line1, invert: true}
    """)


def meter():
    return outputs_of(read_bench("bench.yaml").bench)


def is_safe():
    return meter() == approx(SAFE, abs=2e-4)


def is_live():
    try:
        return meter()["card_powered"] == 1 and meter()["v_mon"] > 0.5
    except (FileNotFoundError, ValueError):
        return False


@pytest.fixture
def running(kept, scenario, chil_command):
    """`chil run` in real time, with the card powered."""
    options = ["--bench", kept, "--realtime", "--out", "out", "--no-report"]
    process = subprocess.Popen([*chil_command, "run", scenario(HOLDING), *options])
    wait_for(is_live)
    yield process
    process.kill()
    process.wait()


@pytest.mark.exercises_c
@pytest.mark.parametrize("realtime", [False, True])
def test_at_the_end(kept, scenario, realtime):
    assert run(scenario(HOLDING), stop=0.1, bench=kept, realtime=realtime).passed
    assert is_safe()


@pytest.mark.parametrize("realtime", [False, True])
def test_after_an_exception_in_the_users_program(kept, scenario, realtime):
    options = {"bench": kept, "realtime": realtime}
    with pytest.raises(ZeroDivisionError), Simulation(scenario(HOLDING), **options) as contactor:
        contactor.advance("50 ms")
        assert is_live()
        raise ZeroDivisionError
    assert is_safe()


@pytest.mark.parametrize("realtime", [False, True])
@pytest.mark.parametrize(
    ("source", "setting", "saviour"),
    [("@Root", "u: -1", "worker"), ("crash.c", "plc_on: true", "supervisor")],
)
def test_after_an_fmu_fails(kept, scenario, firmware, source, setting, saviour, realtime):
    firmware("if (chil_pin_read(CHIL_PIN_PLC_ON)) __builtin_trap();", name="crash.c")
    text = HOLDING + f"    system: contactor\n    components: {{other: {source}}}\n"
    power = ", other.card_powered: true" if source == "crash.c" else ""
    text += f"    events: [{{at: 50 ms, set: {{other.{setting}{power}}}}}]"
    result = run(scenario(text), bench=kept, realtime=realtime)
    assert result.verdict == "invalid"
    assert result.signals["ecc.card_powered"][-1]
    assert result.summary["bench"]["made_safe_by"] == saviour
    assert is_safe()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_after_a_signal(running, number):
    for pid in (running.pid, *workers_of(running.pid)):
        os.kill(pid, number)
    assert running.wait(60) == 3
    assert "interrupted" in load_result("out").summary["reason"]
    assert is_safe()


def test_the_supervisor_steps_in_for_a_killed_worker(running):
    (worker,) = workers_of(running.pid)
    os.kill(worker, signal.SIGKILL)
    assert running.wait(60) == 3
    assert load_result("out").summary["bench"]["made_safe_by"] == "supervisor"
    assert is_safe()


def test_the_worker_steps_in_for_a_killed_supervisor(running):
    running.kill()
    wait_for(is_safe)


def test_with_both_killed_the_watchdog_cuts_the_supply(running, chil):
    (worker,) = workers_of(running.pid)
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in (running.pid, worker):
            os.kill(pid, number)
    wait_for(lambda: meter()["card_powered"] == 0)
    assert meter()["v_mon"] > 0.5
    assert chil("bench", "safe", "bench.yaml").returncode == 0
    assert is_safe()


def test_a_second_run_finds_the_device_reserved_and_disturbs_nothing(running):
    with pytest.raises(BadInputError, match="reserved by another program"):
        contactor_hil.check_bench("bench.yaml")
    assert is_live() and running.poll() is None


def test_a_device_that_is_gone_is_not_called_safe(bench):
    with Simulation(bench=bench("virtual: {unplug_at: 20 ms, state: device.bin}")) as contactor:
        Path("device.bin").unlink()
        Path("device.bin").mkdir()
        with pytest.raises(InvalidRunError, match="Virtual1 has been removed"):
            contactor.advance("1 s")
        result = contactor.finish()
    assert result.verdict == "invalid"
    assert "THE BENCH MAY NOT BE SAFE" in result.summary["reason"]


def test_ctrl_c_in_a_notebook(kept, scenario):
    contactor = Simulation(scenario(HOLDING), bench=kept, realtime=True)
    contactor.advance("50 ms")
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        contactor.advance("100 s")
    assert is_safe()
    assert "interrupted" in contactor.finish().summary["reason"]
