"""Measures of the user's own, on signals that are played from a script."""

import csv
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from contactor_hil import BadInputError, CheckFailedError, Contactor, run, run_suites, sweep

pytestmark = pytest.mark.exercises_c


@pytest.fixture
def played(scenario):
    """Each keyword gives a signal's changes, as {milliseconds: value}."""

    def play(measure, limits="", **changes):
        events = [
            f"{{at: {time} ms, set: {{s.{name}: {value}}}}}"
            for name, steps in changes.items()
            for time, value in steps.items()
        ]
        return run(
            scenario(f"""
                components: {{s: '@Script'}}
                step: 1 ms
                stop: 100 ms
                events: [{", ".join(events)}]
                measures: {{m: {{{measure}}}}}
                expect: {{{limits and f"m: {{{limits}}}"}}}
            """)
        )

    return play


def toggles(*times):
    return {time: index % 2 == 0 for index, time in enumerate(times)}


TIME = "from: s.command, to: s.contacts"


def test_every_time_is_checked_and_the_longest_is_reported(played):
    twice = {"command": toggles(10, 12, 13, 30, 50), "contacts": toggles(20, 30, 53)}
    assert played(TIME, **twice).metrics["m"] == 0.01
    assert played(TIME, "min: 3 ms, max: 10 ms", **twice).passed
    (check,) = played(TIME, "min: 4 ms", **twice).summary["checks"]
    assert (check["passed"], check["value"], check["time"]) == (False, 0.003, 0.05)


@pytest.mark.parametrize(
    ("measure", "changes", "why"),
    [
        (TIME, {"contacts": toggles(20)}, "never went from false to true"),
        (TIME, {"command": toggles(10, 30, 50), "contacts": toggles(20, 30)}, "ended before"),
        (TIME, {"command": toggles(10), "contacts": toggles(5)}, "held already"),
        (TIME, {"command": toggles(10, 30, 50), "contacts": toggles(20)}, "held already"),
        ("mean: s.power, while: s.command", {"power": {5: 1}}, "never held"),
        ("count: s.contacts, while: s.command", {"contacts": toggles(5)}, "never held"),
        ("max: s.force / s.load", {"force": {5: 1}, "load": {5: 10}}, "not a finite number"),
    ],
)
def test_a_measure_that_saw_nothing_fails(played, measure, changes, why):
    result = played(measure, "max: 1000", **changes)
    assert (result.verdict, result.metrics["m"]) == ("failed", None)
    assert why in result.summary["checks"][0]["note"]


def test_a_measure_of_a_constant_proves_nothing(played):
    assert played("max: s.power", "max: 5 W").verdict == "invalid"


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("each", [False, True])
@pytest.mark.parametrize("kind", ["mean", "min", "max", "count"])
def test_statistics_agree_with_numpy(played, kind, each, seed):
    random = np.random.default_rng(seed)
    power, edges = random.integers(-9, 10, 101), np.sort(random.choice(100, 7, replace=False))
    values = power if kind != "count" else np.diff(power > 0, prepend=False) & (power > 0)
    stretches = np.split(values, edges)[1::2]
    reduce = np.sum if kind == "count" else getattr(np, kind)
    found = [reduce(part) for part in (stretches if each else [np.concatenate(stretches)])]
    measure = f"{kind}: s.power{' > 0' * (kind == 'count')}, while: s.command, each: {each}"
    changes = {"power": dict(enumerate(power)), "command": toggles(*edges)}
    result = played(measure, "min: -1000", **changes)
    assert result.metrics["m"] == approx(min(found) if kind == "min" else max(found))
    assert result.summary["checks"][0]["value"] == approx(min(found))


def test_a_measure_has_the_unit_of_its_expression(played):
    result = played("max: s.current", "max: 0.4 A", current={5: 500})
    assert (result.verdict, result.metrics["m"], result.summary["units"]["m"]) == (
        "failed",
        500,
        "mA",
    )


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("m: {mean: power, max: power}", "exactly one of"),
        ("m: {from: command, mean: power}", "`from` goes with `to`"),
        ("m: {to: contacts, while: command}", "does not go with"),
        ("m: {to: contcts}", r":\d+: to: .*contacts"),
        ("m: {count: current}", "compare it"),
        ("m: {mean: 5 A}", "no signal"),
        ("closing_time: {to: contacts}", "built-in name"),
        ("a.b: {to: contacts}", "letters, digits"),
    ],
)
def test_mistakes(scenario, entry, message):
    with pytest.raises(BadInputError, match=rf"scenario.yaml:3.*{message}"):
        run(scenario(f"stop: 1\nmeasures: {{{entry}}}"))


def test_in_a_sweep_and_its_report(write):
    write(
        "sweep.yaml",
        """
        format: 1
        test: operate
        grid: {voltage: [min, max]}
        measures: {touch: {from: command, to: touch_count > 0}}
        expect: {touch: {max: 38 ms}}
        """,
    )
    cases = list(sweep("sweep.yaml", out="out", workers=1).cases())
    assert [case["verdict"] for case in cases] == ["failed", "passed"]
    with Path("out/cases.csv").open() as table:
        for row in csv.DictReader(table):
            assert float(row["touch"]) == approx(float(row["closing_time"]), abs=50e-6)
    assert "touch" in Path("out/report.html").read_text()


def test_a_name_that_the_test_measures_is_refused(write):
    cases = "cases: [{name: a, test: dip}]"
    write("suite.yaml", f"format: 1\nmeasures: {{drop_outs: {{count: contacts}}}}\n{cases}")
    with pytest.raises(BadInputError, match="measures drop_outs itself"):
        run_suites("suite.yaml", out="out")


def test_in_a_test_of_firmware(scenario):
    with Contactor(scenario("measures: {touch: {from: command, to: contacts}}")) as contactor:
        contactor.power_on()
        closed = contactor.wait_until_closed()
        contactor.expect("touch", max="$max_closing_time")
        assert contactor.metrics["touch"] == approx(closed)
        with pytest.raises(CheckFailedError, match="touch is 3"):
            contactor.expect("touch", max="10 ms")
