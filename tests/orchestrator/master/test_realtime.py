"""A shared machine cannot promise the absence of overruns, so these check their accounting."""

import time

import numpy as np
import pytest
from pytest import approx

from contactor_hil import BadInputError, Simulation, run

pytestmark = pytest.mark.exercises_c

# The tick at 20 ms keeps the processor for 5.3 ms.
SLOW_TICK = """
    static int n;
    struct timespec pause = {0, 5300000};
    if (n++ == 200) nanosleep(&pause, 0);
"""


@pytest.fixture
def stalling(firmware, scenario):
    def run_with(budget):
        source = firmware(SLOW_TICK, "#include <time.h>")
        text = f"components: {{fast: '@Clock', slow: {source}}}\nset: {{slow.card_powered: true}}\n"
        return run(scenario(f"{text}step: 1 ms\nstop: 0.2 s\n{budget}"), realtime=True)

    return run_with


def test_pacing_changes_no_result_and_takes_the_time(cycle, reference):
    result = run(cycle("overrun_budget: 100 %"), realtime=True)
    assert result.metrics == reference.metrics
    assert all(np.array_equal(result.signals[n], values) for n, values in reference.signals.items())
    assert result.summary["timing"]["wall_time"] >= 0.8 - 50e-6
    timing = result.summary["realtime"]
    assert set(timing["granted"]) == {"priority", "locked_memory", "core"}
    for name in ("lateness", "compute"):
        found = timing[name]
        assert sum(count for _, _, count in found["histogram"]) == timing["steps"] == 16000
        assert found["p50"] <= found["p90"] <= found["p99"] <= found["p99.9"] <= found["worst"]
    assert 0 < sum(c["mean"] for c in timing["components"].values()) <= timing["compute"]["mean"]


def test_each_overrun_counts_and_the_culprit_shows(stalling):
    result = stalling("overrun_budget: 100 %")
    timing = result.summary["realtime"]
    assert result.passed
    # The step itself, and the four whose deadlines passed meanwhile.
    assert timing["overruns"] >= 5 and timing["first_overrun_time"] <= 0.02
    assert timing["lateness"]["worst"] >= 4.3e-3
    assert min(timing["components"]["slow"]["worst"], timing["compute"]["worst"]) >= 5.3e-3
    assert result.signals["fast.steps"][-1] == 200


@pytest.mark.parametrize(
    ("budget", "words"),
    [
        ("overrun_budget: 4", "the budget is 4"),
        ("overrun_budget: 1 %", "the budget is 2"),
        ("overrun_budget: 100 %\nlateness_limit: 4 ms", "the limit is 4 ms"),
    ],
)
def test_the_budget_decides(stalling, budget, words):
    result = stalling(budget)
    assert result.verdict == "invalid" and words in result.summary["reason"]


@pytest.mark.parametrize("value", ["-1", "1.5", "200 %", "3 V"])
def test_a_bad_budget_is_refused(cycle, value):
    with pytest.raises(BadInputError, match=r"scenario.yaml:5: overrun_budget"):
        run(cycle(f"overrun_budget: {value}"))


def test_it_keeps_running_between_calls_and_takes_changes(scenario):
    with Simulation(scenario("overrun_budget: 100 %"), realtime=True) as contactor:
        contactor.set("ecc.supply_on", True)
        deadline = time.monotonic() + 60
        while not contactor.get("mechanics.contacts_closed") and time.monotonic() < deadline:
            time.sleep(0.01)
        assert contactor.metrics["closing_time"] == approx(0.033, abs=0.005)
        contactor.set("controller.hold_current", "0.4 A")
        contactor.advance("500 ms")
        assert contactor.get("electromagnet.current") == approx(0.4, abs=0.03)
        assert not contactor.advance("20 ms", until="not mechanics.contacts_closed")
        contactor.set("ecc.supply_on", False)
        assert contactor.advance("1 s", until="not mechanics.contacts_closed")
        assert contactor.finish().passed


def test_it_ends_at_its_stop_time():
    with Simulation(stop="20 ms", realtime=True) as contactor:
        with pytest.raises(BadInputError, match="cannot go on past its stop time"):
            contactor.advance("1 s")
        assert contactor.finish().summary["timing"]["steps"] == 400
