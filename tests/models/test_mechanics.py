import math

import numpy as np
import pytest
from pytest import approx
from reference_mechanics import FORCE_TIMES, FORCE_VALUES, solve

from contactor_hil import Simulation, run

MODELS = (1, 2, 3, 4)
POSITIONS = [f"m.{body}_position" for body in ("anchor", "bridge", "contact")]
# From an event-located solution: touch, core impact (ms), its speed (m/s), core rebound (mm),
# separation, roof impact (ms), roof rebound (mm).
EVENTS = {
    1: (28.265, 30.293, 2.065, 0.0, 100.695, 108.715, 0.025),
    2: (28.265, 30.295, 2.060, 1.985, 100.695, 108.715, 4.429),
    3: (28.172, 30.207, 2.057, 2.668, 100.899, 108.730, 4.360),
    4: (28.488, 30.144, 2.095, 0.651, 100.559, 109.620, 5.504),
}


@pytest.fixture
def driven(scenario, write):
    """Runs a model under the reference force, taken `lead` after the start of each step."""

    def run_model(model, step=50e-6, lead=0.5, **settings):
        rows = zip(FORCE_TIMES - lead * step, FORCE_VALUES, strict=True)
        write("force.csv", "time,m.force\n" + "".join(f"{t:.12f},{f}\n" for t, f in rows))
        file = scenario(f"components: {{m: mechanics{model}}}\ninputs: force.csv\nstop: 0.2")
        return run(file, step=step, set=settings).signals

    return run_model


def first_latched(signals, name):
    return signals[name][signals[name] > 0][0]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(("lead", "metres", "seconds"), [(0.5, 25e-6, 50e-6), (0, 75e-6, 75e-6)])
def test_follows_the_reference_solution(driven, model, lead, metres, seconds):
    signals = driven(model, lead=lead)
    positions = np.column_stack([signals[name][::2] for name in POSITIONS])
    assert np.abs(positions - solve(model)[1]).max() < metres

    touch, core, speed, core_rebound, separation, roof, roof_rebound = EVENTS[model]
    time = signals["time"]
    assert first_latched(signals, "m.first_touch_time") == approx(touch / 1e3, abs=seconds)
    assert first_latched(signals, "m.core_impact_time") == approx(core / 1e3, abs=seconds)
    assert first_latched(signals, "m.core_impact_speed") == approx(speed, rel=0.01)
    assert first_latched(signals, "m.roof_impact_time") == approx(roof / 1e3, abs=seconds)
    assert signals["m.separation_time"][-1] == approx(separation / 1e3, abs=seconds)
    after_core = (time > core / 1e3 + 1e-4) & (time < core / 1e3 + 0.02)
    assert signals["m.anchor_position"][after_core].max() == approx(core_rebound / 1e3, abs=metres)
    lowest = signals["m.bridge_position"][time > roof / 1e3 + 1e-4].min()
    assert (12.5e-3 if model == 4 else 12e-3) - lowest == approx(roof_rebound / 1e3, abs=metres)


@pytest.mark.exercises_c
@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("step", [0.3e-3, 1.5e-3])
def test_long_steps_stay_stable_and_latch_what_samples_miss(driven, model, step):
    signals, fine = driven(model, step), driven(model)
    times, reference = solve(model)
    expected = np.interp(signals["time"], times, reference[:, 1])
    assert np.abs(signals["m.bridge_position"] - expected).max() < 0.5e-3
    assert first_latched(signals, "m.first_touch_time") == approx(EVENTS[model][0] / 1e3, abs=1e-4)
    assert first_latched(signals, "m.core_impact_speed") == approx(EVENTS[model][2], rel=0.02)
    assert signals["m.touch_count"][-1] == fine["m.touch_count"][-1]


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("angle", [-30, 0, 30])
def test_starts_at_rest(scenario, model, angle):
    file = scenario(f"components: {{m: mechanics{model}}}\nstop: 50 ms")
    signals = run(file, set={"m.mounting_angle": f"{angle} deg"}).signals
    assert max(np.ptp(signals[name]) for name in POSITIONS) < 1e-9


@pytest.mark.parametrize(
    ("model", "anchor", "contact"),
    [(1, 0, 0), (2, 0, 0), (3, -4.502e-6, -78.087e-6), (4, -4.576e-6, -76.26e-6)],
)
def test_held_equilibrium(scenario, model, anchor, contact):
    file = scenario(f"components: {{m: mechanics{model}}}\nstop: 0.3\nset: {{m.force: 400}}")
    signals = run(file).signals
    assert signals["m.anchor_position"][-1] == approx(anchor, abs=2e-9)
    assert signals["m.contact_position"][-1] == approx(contact, abs=2e-9)


def test_spring_load_and_gravity(scenario):
    with Simulation(scenario("components: {m: mechanics1}")) as mechanics:
        assert mechanics.get("m.spring_load") == approx(14.25)
        mechanics.set("m.mounting_angle", "30 deg")
        mechanics.advance("50 ms")
        assert mechanics.get("m.spring_load") == approx(14.25 + 4.32621)
        mechanics.set("m.mounting_angle", 0)
        mechanics.set("m.force", 400)
        mechanics.advance("50 ms")
        assert mechanics.get("m.spring_load") == approx(175.35)
        mechanics.set("m.force", 175.4)
        assert not mechanics.advance("50 ms", until="m.anchor_position > 0")
        mechanics.set("m.force", 175.3)
        assert mechanics.advance("50 us", until="m.anchor_position > 0")


@pytest.mark.parametrize("model", MODELS)
def test_friction_sets_the_sliding_speed(scenario, model):
    settings = {"m.force": 40, "m.dry_friction": 5, "m.viscous_friction": 200}
    with Simulation(scenario(f"components: {{m: mechanics{model}}}"), set=settings) as mechanics:
        mechanics.advance("50 ms")
        driving = 40 - 5 - mechanics.get("m.spring_load")
        assert mechanics.get("m.anchor_velocity") == approx(-driving / 200, rel=0.02)


@pytest.mark.exercises_c
def test_a_users_stop_is_located_and_comes_to_rest(scenario):
    fall = math.sqrt(2 / 9.81)
    with Simulation(scenario("components: {ball: '@Ball'}\nstep: 100 ms")) as ball:
        ball.advance(0.5)
        assert ball.get("ball.landing_time") == approx(fall, abs=1e-8)
        assert ball.get("ball.velocity") == approx(9.81 * (1.5 * fall - 0.5), abs=1e-6)
        ball.advance(2)
        assert (ball.get("ball.height"), ball.get("ball.velocity")) == (0, 0)
        assert ball.get("ball.landing_time") == approx(3 * fall, abs=1e-3)


@pytest.mark.exercises_c
def test_array_states_and_parameters(scenario):
    file = scenario("components: {c: '@Chain'}\nstep: 0.1\nstop: 2")
    assert run(file).signals["c.x[3]"][-1] == approx(1 - math.exp(-2) * (1 + 2 + 2), rel=1e-8)
    changed = run(file, set={"c.rates[1]": 2, "c.x[1]": 3}).signals["c.x[1]"]
    assert changed[-1] == approx(1 + 2 * math.exp(-4), rel=1e-8)
