"""Components that step in threads of their own."""

import numpy as np
import pytest

from contactor_hil import BadInputError, export, run

JACOBI = "algorithm: jacobi\n"
THREADS = "components: {ecc: {own_thread: true}, mechanics: {own_thread: true, step: 100 us}}"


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
