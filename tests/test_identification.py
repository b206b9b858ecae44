"""Against synthetic captures, whose true values are known."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from synthetic import CIRCUIT, MAP, TRUTH, fit_text, save_capture

from contactor_hil import BadInputError, compare, fit, run

POSITION = "mechanics.bridge_position"


def row(rows, **keys):
    (found,) = (row for row in rows if keys.items() <= row.items())
    return found


@pytest.fixture(scope="module")
def model():
    return run("close-hold-open", use=CIRCUIT)


def test_captures_of_the_same_contactor_align_and_pass(model):
    triggers = {"a.csv": 0.11737, "b.csv": 0.64, "c.csv": -3.2}
    files = [
        save_capture(name, trigger=time, seed=k) for k, (name, time) in enumerate(triggers.items())
    ]
    found = compare(model, *files, map=MAP)
    assert found["verdict"] == "passed"
    assert [c["shift"] for c in found["captures"]] == approx(list(triggers.values()), abs=60e-6)
    holding = row(found["errors"], signal="electromagnet.current", phase="holding")
    # Noise of one count, and rounding to one.
    assert holding["rms"] == approx(2 * 4.5 / 256 * np.sqrt(1 + 1 / 12), rel=0.02)
    assert holding["captures"] == 3 and 0 < holding["rms_spread"] < 0.001
    assert len(found["events"]) == 8
    assert max(abs(event["difference"]) for event in found["events"]) < 0.3e-3


def test_another_contactor_fails_where_it_differs(chil, model):
    slower = run("close-hold-open", use=CIRCUIT, set={"controller.drop_out_delay": "34 ms"})
    later = slower.metrics["opening_time"] - model.metrics["opening_time"]
    late = save_capture("late.csv", {"controller.drop_out_delay": "34 ms"})
    options = [word for pair in MAP.items() for word in ("--map", "=".join(pair))]
    done = chil(
        "compare",
        "close-hold-open",
        late,
        *options,
        "--use",
        "electromagnet=electromagnet_circuit",
        "--out",
        "out",
    )
    assert done.returncode == 1 and "Bokeh" in Path("out/report.html").read_text()
    found = compare("close-hold-open", late, map=MAP, use=CIRCUIT, shift=0.11737)
    assert {(r["signal"], r["phase"]) for r in found["errors"] if r["failed"]} >= {
        (POSITION, "opening")
    }
    assert not any(r["failed"] for r in found["errors"] if r["phase"] != "opening")
    assert row(found["events"], signal=POSITION, phase="opening", event="is halfway")[
        "difference"
    ] == approx(later, abs=0.15e-3)
    wide = compare(
        "close-hold-open", late, map=MAP, use=CIRCUIT, shift=0.11737, time_tolerance="5 ms"
    )
    assert wide["verdict"] == "passed"


def test_two_runs():
    for model in ("mechanics2", "mechanics4"):
        run("close-hold-open", use={"mechanics": model}, out=model, report=False)
    assert max(r["rms"] for r in compare("mechanics2", "mechanics2")["errors"]) == 0
    found = compare("mechanics2", "mechanics4")
    touch = row(found["metrics"], name="closing_time")
    times = [
        run("close-hold-open", use={"mechanics": m}).metrics["closing_time"]
        for m in ("mechanics2", "mechanics4")
    ]
    assert [touch["run"], touch["value"]] == times
    assert found["verdict"] == "failed"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "none of its channels is named as a signal: CH1, CH2"),
        (
            {"map": {"electromagnet.current": "CH1"}},
            r"Give the probe's scale, as in `CH1 \* 10 A/V`",
        ),
        ({"map": {"electromagnet.current": "CH3 * 2"}}, "unknown channel 'CH3'"),
        ({"map": {"electromagnet.current": "CH1 * 2 m/V"}}, "expected a value in A"),
        ({"map": {"electromagnet.curent": "CH1 * 2"}}, "Did you mean 'electromagnet.current'"),
        ({"map": MAP, "shift": 9}, "none of electromagnet.current lies within the run"),
        ({"map": MAP, "tolerance": {"ecc.power": 1}}, "unknown compared signal"),
    ],
)
def test_a_bad_comparison_is_refused(model, options, message):
    with pytest.raises(BadInputError, match=message):
        compare(model, save_capture("a.csv"), **options)


def test_a_fit_finds_the_truth_and_predicts_another_voltage(write):
    save_capture("a.csv", TRUTH)
    save_capture("b.csv", {**TRUTH, "ecc.supply_voltage": 110}, trigger=0.3, seed=1)
    corner = dict(
        zip(TRUTH, np.multiply(list(TRUTH.values()), (1.3, 0.7, 1.3, 0.7, 0.7)), strict=True)
    )
    captures = "[a.csv, {file: b.csv, role: check, set: {ecc.supply_voltage: 110 V}}]"
    found = fit(write("fit.yaml", fit_text(corner, captures)), out="out", report=False)
    assert {p["name"]: p["value"] for p in found["parameters"]} == approx(TRUTH, rel=0.05)
    assert all(
        not p["doubts"] and 0 < p["uncertainty"] < 0.02 * p["value"] for p in found["parameters"]
    )
    assert [(c["role"], c["passed"]) for c in found["captures"]] == [
        ("fitted", True),
        ("predicted", True),
    ]
    at_110 = {"map": MAP, "set": {"ecc.supply_voltage": 110}}
    assert (
        compare("close-hold-open", "b.csv", contactor="out/contactor.yaml", **at_110)["verdict"]
        == "passed"
    )
    assert compare("close-hold-open", "b.csv", use=CIRCUIT, **at_110)["verdict"] == "failed"


def test_what_the_data_cannot_tell_is_said(write):
    """The first two enter only as their sum, and the third not at all."""
    save_capture("a.csv", {"ecc.supply_phase": 1.7})
    starts = {"mechanics.anchor_mass": 0.4, "mechanics.bridge_mass": 0.3, "ecc.hold_up_time": 0.5}
    text = fit_text(
        starts, more="contactor: af370\nper_capture: {ecc.supply_phase: {min: 1, max: 2.2}}"
    )
    anchor, bridge, unseen, phase = fit(
        write("fit.yaml", text), out="out", workers=1, report=False
    )["parameters"]
    assert anchor["value"] + bridge["value"] == approx(0.708, rel=0.01)
    assert "cannot tell it apart from mechanics.bridge_mass" in anchor["doubts"][0]
    assert "the data does not determine it" in unseen["doubts"]
    assert phase["value"] == approx(1.7, abs=0.02) and not phase["doubts"]
    written = Path("out/contactor.yaml").read_text()
    assert (
        "ABB AF370" in written
        and "cannot tell it apart" in written
        and "supply_phase" not in written
    )
