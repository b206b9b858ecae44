"""Comparing two campaigns, or two runs, to gate a merge."""

from pathlib import Path

import pytest
from places import RELEASED

from contactor_hil import BadInputError, Simulation, compare, compare_campaigns, run, sweep

CLOSES = "{id: CLOSES, after: command, within: %s, expect: contacts}"
WARMER = {"electromagnet.coil_resistance": 17}


@pytest.fixture
def closing(scenario):
    def write_closing(within="60 ms", stop="0.3"):
        return scenario(f"""
            stop: {stop}
            events: [{{at: 10 ms, set: {{ecc.supply_on: true}}}}]
            expect: {{peak_current: {{max: 9}}}}
            requirements: [{CLOSES % within if within else "{id: OTHER, expect: current < 9 A}"}]
        """)

    return write_closing


@pytest.fixture
def swept(closing, write):
    def run_sweep(out, voltages="[220, 230]", set=None, **changes):
        text = f"format: 1\nscenario: {closing(**changes)}\ngrid: {{voltage: {voltages}}}"
        sweep(write("sweep.yaml", text), out=out, set=set, workers=1, report=False)
        return out

    return run_sweep


def drifted(found):
    return {figure["metric"] for case in found["drifted"] for figure in case["figures"]}


def test_drift_fails_only_past_its_limit(swept, chil):
    old, new = swept("old"), swept("new", set=WARMER)
    free = compare_campaigns(old, new)
    assert free["verdict"] == compare_campaigns(old, old, drift="0%")["verdict"] == "passed"
    for name in ("hold_power", "CLOSES.response_time", "CLOSES.margin"):
        moved = abs(free["metrics"][name]["largest"])
        assert drifted(compare_campaigns(old, new, drift={name: 0.99 * moved})) == {name}
        assert compare_campaigns(old, new, drift={name: 1.01 * moved})["verdict"] == "passed"
    found = drifted(compare_campaigns(old, new, drift={"*": "0.1%", "hold_power": "1000 mW"}))
    assert "closing_time" in found and "hold_power" not in found
    assert chil("compare", old, new, "--drift", "1%", "--drift", "900%").returncode == 2
    done = chil("compare", old, new, "--drift", "900%", "--drift", "hold_power=1%", "--out", "out")
    assert done.returncode == 1 and "hold_power went from" in done.stdout
    assert 'id="drifted"' in Path("out/report.html").read_text("utf-8")
    bad = {
        "2 ms": "is a share",
        "-1%": "cannot be negative",
        ("closing_tim", "1%"): "Did you mean 'closing_time'",
        ("opening_time", "1%"): "unknown measured figure",
        ("closing_time", "2 A"): "wrong unit",
    }
    for drift, message in bad.items():
        with pytest.raises(BadInputError, match=message):
            compare_campaigns(old, new, drift=drift if isinstance(drift, str) else dict([drift]))


def test_what_has_vanished_is_no_pass(swept):
    old = swept("old")
    fewer = compare_campaigns(old, swept("fewer", "[230]"), out="out")
    assert fewer["verdict"] == "invalid" and [c["number"] for c in fewer["vanished"]] == [1]
    assert compare_campaigns("fewer", old)["verdict"] == "passed"
    other = compare_campaigns(old, swept("other", within=None))
    assert (other["verdict"], other["reason"]) == ("invalid", "CLOSES was passed, and has vanished")
    short = compare_campaigns(old, swept("short", stop="0.1"), drift={"hold_power": "900%"})
    assert short["verdict"] == "failed" and "now has no value" in short["drifted"][0]["reason"]


def test_a_campaign_of_an_earlier_release_compares():
    stored = RELEASED / "project" / "campaign"
    sweep(RELEASED / "project" / "sweep.yaml", out="new", workers=1, report=False)
    for pair in ((stored, "new"), ("new", stored)):
        assert compare_campaigns(*pair, drift="0.01%")["verdict"] == "passed"


def test_two_runs_compare_by_their_figures_and_requirements_too(closing):
    def stored(out, set=None, **changes):
        return run(closing(**changes), set=set, out=out, report=False).folder

    old, new = stored("old"), stored("new", {"electromagnet.coil_resistance": 14.1})
    wide = {"tolerance": {"*": "20%"}}
    assert compare(old, new, **wide)["verdict"] == "passed"
    assert "hold_power went" in compare(old, new, drift={"hold_power": 0}, **wide)["reason"]
    assert compare(old, stored("late", within="1 ms"))["verdict"] == "failed"
    assert compare(old, stored("other", within=None))["verdict"] == "invalid"
    with Simulation(closing(), out="cut", report=False) as simulation:
        simulation.advance("20 ms")
        simulation.finish()
    with pytest.raises(BadInputError, match="cut is invalid"):
        compare(old, "cut")
    with pytest.raises(BadInputError, match="needs the folder of another run"):
        compare(old, new / "signals.csv", drift="5%")
