"""The error of the coupling, against closed forms."""

import numpy as np
import pytest
from pytest import approx

from contactor_hil import BadInputError, Simulation, run, shipped


@pytest.fixture
def oscillator(scenario):
    def run_it(keys="", solver="own", step="50 us", stiffness=1e4, **options):
        file = scenario(f"""
            components: {{a: &half {{source: '@Mass', solver: {solver}}}, b: *half}}
            connections: [a.position -> b.other, b.position -> a.other]
            set: {{a.position: 1 mm, a.stiffness: {stiffness}, b.stiffness: {stiffness}}}
            stop: 0.1 s
            {keys}
        """)
        result = run(file, step=step, **options)
        time, position = result.signals["time"], result.signals["a.position"]
        exact = 0.5e-3 * (1 + np.cos(np.sqrt(20 * stiffness) * time))
        return result, np.abs(position - exact).max() / 1e-3

    return run_it


@pytest.fixture
def loop(scenario):
    def run_it(gain, keys="", at="5 ms", **options):
        return run(
            scenario(f"""
                components: {{a: '@Gain', b: '@Gain'}}
                connections: [a.y -> b.u, b.y -> a.u]
                set: {{a.gain: {gain}, a.bias: {int(not at)}}}
                events: [{{at: {at or 0}, set: {{a.bias: 1}}}}]
                step: 1 ms
                stop: 0.1 s
                {keys}
            """),
            **options,
        )

    return run_it


def warnings(result):
    return [note for note in result.summary["notes"] if "loop through" in note]


@pytest.mark.exercises_c
@pytest.mark.parametrize("solver", ["own", "rk4"])
@pytest.mark.parametrize("keys", ["extrapolation: linear", "algorithm: iterative"])
def test_a_better_coupling_is_of_the_second_order(oscillator, keys, solver):
    result, error = oscillator(keys, solver)
    assert error < oscillator("algorithm: jacobi", solver)[1] / 100
    assert oscillator(keys, solver, "100 us")[1] / error > 3.8
    assert not warnings(result)


def test_cvode_keeps_small_states_accurate(oscillator):
    assert oscillator("extrapolation: linear", "cvode")[1] < 0.01


@pytest.mark.parametrize("keys", ["algorithm: jacobi", "algorithm: gauss-seidel"])
def test_a_coarse_coupling_gets_a_note_and_a_fine_one_none(oscillator, keys):
    result, error = oscillator(keys)
    assert error > 0.05 and "a.position, b.position" in warnings(result)[0]
    result, error = oscillator(keys, stiffness=10)
    assert error < 1e-3 and not warnings(result)


def test_the_contactor_gets_the_note_only_at_a_long_step(built_in_fmus):
    use = {"electromagnet": built_in_fmus["electromagnet"]}
    assert not warnings(run("close-hold-open", use=use, step="100 us"))
    assert warnings(run("close-hold-open", step="1 ms"))


@pytest.mark.parametrize("keys", ["", "algorithm: jacobi", "extrapolation: linear"])
def test_the_check_estimates_the_true_error(oscillator, keys):
    result, error = oscillator(keys, check_step=True)
    found = result.summary["step_check"]
    assert found["error"] == approx(error, rel=0.35)
    assert result.verdict == ("invalid" if error > 0.01 else "passed")
    assert oscillator(keys, step=found["advised_step"])[1] < 0.01


def test_the_scenario_can_accept_more(oscillator):
    assert oscillator("step_tolerance: 20 %", check_step=True)[0].passed


def test_a_smooth_lag_is_an_error_though_unrecorded_and_after_a_jump(scenario, chil):
    file = scenario("""
        components: {jump: '@Gain', a: '@Lag', b: '@Lag'}
        connections: [jump.y -> a.u, a.y -> b.u]
        events: [{at: 10 ms, set: {jump.bias: 1}}]
        record: {signals: [jump.y]}
        step: 2 ms
        stop: 0.1 s
    """)
    done = chil("run", file, "--check-step", "--no-report")
    assert done.returncode == 3 and "in b.y" in done.stdout + done.stderr


def slow(name):
    return pytest.param(name, marks=pytest.mark.thorough) if name != "dip" else name


@pytest.mark.parametrize("name", [slow(n) for n in shipped()["scenarios"]])
def test_the_shipped_scenarios_pass_the_check(name):
    result = run(name, check_step=True)
    assert result.passed and 0 < result.summary["step_check"]["error"] <= 0.01


def test_iteration_improves_the_split_at_the_inductance(cycle):
    plain, iterated = (
        run(cycle(keys, "contactor-inductance"), check_step=True).summary["step_check"]["error"]
        for keys in ("", "algorithm: iterative")
    )
    assert iterated < plain / 5


@pytest.mark.exercises_c
@pytest.mark.parametrize("at", ["5 ms", ""])
@pytest.mark.parametrize("gain", [-1.5, -1, 0.5, 1.5])
def test_iteration_solves_an_algebraic_loop(loop, gain, at):
    result = loop(gain, "algorithm: iterative", at)
    assert result.signals["a.y"][7:] == approx(1 / (1 - gain), rel=1e-6)
    assert result.passed and not warnings(result)


@pytest.mark.exercises_c
def test_a_loop_without_a_solution_makes_the_run_invalid(loop):
    assert "has no solution" in loop(1, "algorithm: iterative").summary["reason"]


@pytest.mark.parametrize("keys", ["", "algorithm: jacobi"])
def test_without_iteration_a_loop_that_grows_or_swings_is_told(loop, keys):
    assert "each step makes it grow" in loop(-1.5, keys).summary["reason"]
    assert "swings from step to step" in warnings(loop(-1, keys))[0]


def test_iteration_refuses_an_fmu_that_cannot_save_its_state(scenario, foreign_fmu):
    file = scenario(f"components: {{f: {foreign_fmu}}}\nalgorithm: iterative")
    with pytest.raises(BadInputError, match=r"scenario.yaml:3.*f .* cannot save its state"):
        Simulation(file)


@pytest.mark.parametrize("keys", ["extrapolation: linear", "algorithm: iterative"])
def test_a_jump_is_not_carried_on(scenario, keys):
    file = scenario(f"""
        components: {{root: '@Root', source: '@Gain'}}
        connections: [source.y -> root.u]
        set: {{source.bias: 1}}
        events: [{{at: 5 ms, for: 5 ms, set: {{source.bias: 0.04}}}}]
        step: 1 ms
        stop: 20 ms
        {keys}
    """)
    assert set(run(file).signals["root.y"].round(9)) == {0.2, 1}
