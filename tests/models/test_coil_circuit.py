import math

import numpy as np
import pytest
from pytest import approx

from contactor_hil import Simulation, run
from contactor_hil.models import ContinuousModel, Ecc, EccInductance

ON = {"ecc.supply_on": True, "ecc.release": True}
DC = {**ON, "ecc.supply_frequency": 0}


@pytest.fixture
def one_henry(scenario):
    return scenario("components: {ecc: ecc_inductance}\nset: {ecc.inductance: 1 H}")


@pytest.fixture
def held_magnet(scenario):
    return scenario("""
        components: {ecc: ecc, magnet: electromagnet_circuit}
        connections:
          - ecc.source_voltage -> magnet.source_voltage
          - ecc.series_resistance -> magnet.series_resistance
          - magnet.current -> ecc.current
        set: {magnet.anchor_position: 0}
        record: {signals: [magnet.current, ecc.*]}
    """)


@pytest.mark.parametrize("model", ["ecc", "ecc_switched"])
@pytest.mark.parametrize("step", ["50 us", "35 us"])
def test_three_percent_duty_does_not_alias(held_magnet, model, step):
    result = run(held_magnet, use={"ecc": model}, set={**ON, "ecc.duty": 0.03}, step=step, stop=2.8)
    settled = result.signals["time"] > 2.1
    assert result.signals["magnet.current"][settled].mean() == approx(0.31583, rel=2e-4)


def test_a_fine_step_shows_the_pulses_and_their_ripple(held_magnet):
    settings = {**DC, "ecc.duty": 0.03, "magnet.flux_linkage": 0.7766}
    signals = run(
        held_magnet, use={"ecc": "ecc_switched"}, set=settings, step="0.5 us", stop="100 us"
    ).signals
    assert list(np.flatnonzero(signals["ecc.source_voltage"][1:] > 100)) == [0, 1, 2, 100, 101, 102]
    rise = signals["magnet.current"][3] - signals["magnet.current"][0]
    assert rise == approx((250 - 1.3 - 13.9 * 0.32) * 1.5e-6 / 2.4207, rel=1e-3)


@pytest.mark.parametrize(
    ("volts", "celsius", "amperes"),
    [(100, 27, 7.100719), (250, 27, 10.341493), (100, 100, 98.7 / (16.9214232 + 0.7))],
)
def test_full_duty_on_dc(held_magnet, volts, celsius, amperes):
    settings = {"ecc.supply_voltage": volts, "magnet.coil_temperature": f"{celsius} degC"}
    signals = run(held_magnet, set={**DC, "ecc.duty": 1, **settings}, stop=0.3).signals
    assert signals["magnet.current"][-1] == approx(amperes, rel=1e-6)
    assert signals["ecc.i_mon"][-1] == approx(0.27 * amperes, rel=1e-6)


def test_time_constant_when_on(one_henry):
    settings = {**DC, "ecc.duty": 1, "ecc.supply_voltage": 100}
    signals = run(one_henry, set=settings, stop=0.2).signals
    expected = 7.100719424 * -np.expm1(-signals["time"] * 13.9)
    assert signals["ecc.current"] == approx(expected, rel=1e-8)


@pytest.mark.parametrize(("release", "seconds"), [(True, 73.59208e-3), (False, 9.604595e-3)])
def test_current_decays_to_zero_and_stays(one_henry, release, seconds):
    with Simulation(one_henry, set={"ecc.flux_linkage": 0.32, "ecc.release": release}) as coil:
        assert coil.advance(0.1, until="ecc.current <= 0")
        assert 0 <= coil.time - seconds < 50e-6
        assert not coil.advance(0.1, until="ecc.current != 0")


def test_monitor_filters(scenario):
    settings = {**DC, "ecc.current": 2, "ecc.i_mon_time_constant": "1 ms"}
    signals = run(scenario("components: {ecc: ecc}"), set=settings, stop="2 ms").signals
    time = signals["time"]
    assert signals["ecc.v_mon"] == approx(250 * 0.00266728517 * -np.expm1(-time / 229.386524e-6))
    assert signals["ecc.i_mon"] == approx(0.54 * -np.expm1(-time / 1e-3))


def test_supply_waveform_and_hold_up(scenario):
    file = scenario("""
        components: {ecc: ecc}
        set: {ecc.supply_frequency: 60 Hz, ecc.supply_phase: 90 deg, ecc.supply_level: 50 %}
        events: [{at: 10 ms, set: {ecc.supply_on: true}, for: 90 ms}]
        stop: 0.4
    """)
    signals = run(file).signals
    time = signals["time"]
    on = (time > 0.01) & (time <= 0.1)
    wave = 125 * math.sqrt(2) * np.cos(math.tau * 60 * (time - 25e-6))
    assert signals["ecc.line_voltage"] == approx(wave * on, abs=1e-8)
    powered = time[signals["ecc.card_powered"] == 1]
    assert (powered[0], powered[-1]) == approx((0.01, 0.3), abs=51e-6)


@pytest.mark.parametrize("model", [Ecc, EccInductance])
def test_own_step_agrees_with_the_continuous_form(model):
    settings = {"supply_on": True, "release": True, "duty": 0.4, "i_mon_time_constant": 1e-3}
    stepped, integrated = model(**settings), model(**settings)
    stepped.start()
    integrated.start()
    for _ in range(700):
        stepped.advance(10e-6)
        ContinuousModel.step(integrated, 10e-6)
    for name in ("v_mon", "i_mon", "current", "card_powered"):
        assert getattr(stepped, name) == approx(getattr(integrated, name), rel=2e-3)
