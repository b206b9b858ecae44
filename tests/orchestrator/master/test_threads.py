"""Components that step in threads of their own."""

import os

import numpy as np
import pytest

from contactor_hil import BadInputError, export, run

JACOBI = "algorithm: jacobi\n"
THREADS = "components: {ecc: {own_thread: true}, mechanics: {own_thread: true, step: 100 us}}"


@pytest.fixture
def meeting(firmware, scenario, tmp_path):
    """Runs two firmwares that open the two ends of a named pipe in each tick.

    Opening one end blocks until the other is opened. So a step can end only if both are in it
    at the same time. Each counts its meetings in `probe1`.
    """
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    before = "#include <fcntl.h>\n#include <unistd.h>\nstatic int meetings;"
    for name, end in (("reader.c", "O_RDONLY"), ("writer.c", "O_WRONLY")):
        tick = f'meetings += close(open("{pipe}", {end})) == 0; chil_probe(1, meetings);'
        firmware(tick, before, name)

    def run_meeting(reader_has_thread, writer_has_thread, timeout):
        text = f"""
            algorithm: jacobi
            components:
              reader: {{source: reader.c, own_thread: {reader_has_thread}}}
              writer: {{source: writer.c, own_thread: {writer_has_thread}}}
            set: {{reader.card_powered: true, writer.card_powered: true}}
            step: 100 us
            stop: 2 ms
            timeout: {timeout}
        """
        return run(scenario(text))

    return run_meeting


def test_components_with_a_thread_step_at_the_same_time_as_others(meeting):
    for threads in (("true", "true"), ("true", "false"), ("false", "true")):
        result = meeting(*threads, timeout="20 s")
        assert result.passed, result.summary["reason"]
        assert result.signals["reader.probe1"][-1] == result.signals["writer.probe1"][-1] == 20


def test_components_without_one_step_in_turn(meeting):
    assert "reader.c hung" in meeting("false", "false", timeout="0.5 s").summary["reason"]


@pytest.mark.exercises_c
def test_the_results_are_those_of_serial_jacobi(cycle):
    options = {"stop": 0.2, "set": {"mechanics.force.noise": 1}}
    serial = run(cycle(JACOBI + THREADS.replace("true", "false")), **options)
    parallel = run(cycle(JACOBI + THREADS), **options)
    assert serial.metrics == parallel.metrics and serial.metrics["closing_time"]
    for name, values in serial.signals.items():
        assert np.array_equal(values, parallel.signals[name]), name


def test_an_export_steps_them_in_turn(scenario):
    export(
        file := scenario(
            f"system: contactor\nstop: 0.1\nset: {{ecc.supply_on: true}}\n{JACOBI}{THREADS}"
        ),
        "one.fmu",
    )
    name = "mechanics.anchor_position"
    assert np.array_equal(run("one.fmu").signals[f"one.{name}"], run(file).signals[name])


def test_gauss_seidel_is_refused(cycle):
    with pytest.raises(BadInputError, match="needs `algorithm: jacobi`"):
        run(cycle(THREADS))


@pytest.mark.parametrize(
    ("tick", "words"),
    [("__builtin_trap();", "firmware.c crashed"), ("for (;;) {}", "firmware.c hung")],
)
def test_a_thread_that_crashes_or_hangs_is_named(cycle, firmware, tick, words):
    before = "#include <unistd.h>\nint usleep(unsigned);"
    file = firmware(f"usleep(100000); {tick}", before)
    text = f"{JACOBI}timeout: 1 s\ncomponents: {{controller: {{source: {file}, own_thread: true}}}}"
    assert words in run(cycle(text)).summary["reason"]


@pytest.mark.exercises_c
def test_a_failure_in_a_thread_ends_the_run(scenario):
    components = "components:\n  a: @Gain\n  b:\n    source: @Root\n    own_thread: true"
    text = f"{JACOBI}{components}\nstop: 1\nevents: [{{at: 1 ms, set: {{b.u: -1}}}}]"
    assert "b.y became NaN at 0.00105 s" in run(scenario(text)).summary["reason"]
