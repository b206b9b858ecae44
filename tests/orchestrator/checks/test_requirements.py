"""Requirements in runs, campaigns and pytest sessions."""

import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from pytest import approx

from contactor_hil import BadInputError, load_result, run, run_suites

OPENS = (
    "{id: OPENS, text: <Opens> in time, after: not command, within: %s, expect: not contacts, "
    "for: 50 ms}"
)
NEVER = "{id: NEVER, while: ecc.supply_level < 0.5, expect: contacts%s}"
QUICK = {"out": "out", "workers": 1, "report": False}


def only(result):
    (found,) = result.requirements
    return found


def test_the_response_time_is_the_opening_time(cycle):
    result = run(cycle(f"requirements: [{OPENS % '55 ms'}]"))
    found, opening = only(result), result.metrics["opening_time"]
    assert result.passed and (found["verdict"], found["triggers"]) == ("passed", 1)
    assert 0 <= found["response_time"] - opening <= 50e-6
    assert found["margin"] == approx(0.055 - found["response_time"])


def test_a_late_response_says_when_and_by_how_much(cycle, chil):
    done = chil("run", cycle(f"requirements: [{OPENS % '10 ms'}, {NEVER % ''}]"), "--out", "out")
    found = load_result("out").requirements[0]
    assert done.returncode == 1 and found["time"] == approx(0.61)
    assert found["margin"] == approx(0.01 - found["response_time"]) and found["margin"] < 0
    assert "OPENS (<Opens> in time) failed: `not contacts` did not hold within 10 ms" in done.stdout
    assert "&lt;Opens&gt; in time" in Path("out/report.html").read_text("utf-8")


def test_the_margin_is_measured_at_every_step_whatever_is_recorded(cycle):
    text = "record: {signals: [], every: 1 s}\nrequirements: [{id: A, expect: current <= 6000 mA}]"
    result = run(cycle(text))
    assert only(result)["margin"] == approx(6 - result.metrics["peak_current"], abs=1e-12)
    assert only(result)["unit"] == "A"


@pytest.mark.parametrize(
    ("requirement", "verdict"),
    [
        (NEVER, "unexercised"),
        ("{id: A, after: ecc.supply_level > 0.5, expect: contacts%s}", "unexercised"),
        (
            "{id: A, after: command, within: 1 s, expect: holding, unless: contacts%s}",
            "unexercised",
        ),
        ("{id: A, after: not command, within: 1 s, for: 1 s, expect: not contacts%s}", "undecided"),
    ],
)
def test_what_was_not_shown_does_not_pass(cycle, requirement, verdict):
    result = run(cycle(f"requirements: [{requirement % ''}]"))
    assert (result.verdict, only(result)["verdict"]) == ("invalid", verdict)
    assert verdict in result.summary["reason"]
    optional = run(cycle(f"requirements: [{requirement % ', optional: true'}]"))
    assert optional.passed and verdict in " ".join(optional.summary["notes"])


def test_a_run_that_crashes_passes_no_requirement(cycle, firmware):
    crashing = firmware("static int ticks; if (++ticks > 500) *(volatile int *)0 = 1;")
    result = run(
        cycle("requirements: [{id: A, expect: current < 6 A}]"), use={"controller": crashing}
    )
    assert (result.verdict, only(result)["verdict"]) == ("invalid", "undecided")


def test_times_are_rounded_to_the_stricter_side(scenario):
    def verdict(times):
        events = "events: [{at: 1, set: {k.flag: true}}, {at: 3, for: 3, set: {k.count: 1}}]"
        requirement = f"requirements: [{{id: A, after: k.flag, expect: k.count == 1, {times}}}]"
        text = f"components: {{k: '@Knobs'}}\nstep: 1\nstop: 9\n{events}\n{requirement}"
        return run(scenario(text)).verdict

    assert verdict("within: 2 s, for: 2 s") == "passed"
    assert verdict("within: 1.9 s, for: 2 s") == verdict("within: 2 s, for: 2.1 s") == "failed"


def test_they_accumulate_through_scenarios_files_and_options(cycle, write):
    write("more.yaml", "format: 1\nrequirements: [{id: B, expect: current < $most}]")
    write("last.yaml", "format: 1\nrequirements: [{id: C, expect: power < 2 kW}]")
    base = cycle(f"requirements: [{OPENS % '55 ms'}]")
    heir = write(
        "heir.yaml",
        f"format: 1\nscenario: {base}\nrequirements: more.yaml\nparameters: {{most: 6 A}}",
    )
    result = run(heir, require=["last.yaml", "more.yaml"])
    assert result.passed and [found["id"] for found in result.requirements] == ["OPENS", "B", "C"]
    assert run(heir, set={"most": "1 A"}).verdict == "failed"
    write("last.yaml", "format: 1\nrequirements: [{id: B, expect: power < 2 kW}]")
    with pytest.raises(
        BadInputError, match=r"last.yaml:2: another requirement has the id 'B', at more.yaml:2"
    ):
        run(heir, require="last.yaml")


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("within: 5 ms", "`within` goes with `after`"),
        ("while: command, after: command", "either `while` or `after`"),
        ("after: command, within: 5 V", "wrong unit"),
        ("whilst: command", "Did you mean 'while'"),
    ],
)
def test_keys_that_do_not_fit(cycle, keys, words):
    with pytest.raises(BadInputError, match=words):
        run(cycle(f"requirements: [{{id: A, expect: contacts, {keys}}}]"))


@pytest.fixture
def suite(write):
    def write_suite(*requirements):
        cases = "cases: [{name: plain, test: operate}, {name: dipped, test: dip}]"
        return write("suite.yaml", f"format: 1\nrequirements: [{', '.join(requirements)}]\n{cases}")

    return write_suite


def junit_of_requirements():
    cases = ElementTree.parse("out/junit.xml").findall("testsuite[@name='requirements']/testcase")
    return {case.get("name"): [child.tag for child in case][1:] for case in cases}


def test_in_a_campaign_one_case_that_exercises_it_is_enough(suite):
    campaign = run_suites(suite(OPENS % "55 ms", NEVER % ""), **{**QUICK, "report": True})
    opens, dipped = campaign.summary["requirements"]
    assert campaign.passed and opens["counts"]["passed"] == 2
    assert (dipped["counts"]["passed"], dipped["counts"]["unexercised"], dipped["worst"]) == (
        1,
        1,
        2,
    )
    assert junit_of_requirements() == {"OPENS": [], "NEVER": []}
    assert 'title="1. plain: unexercised"' in Path("out/report.html").read_text("utf-8")


def test_a_campaign_that_never_exercises_one_is_invalid(suite, chil):
    idle = "{id: %s, while: ecc.supply_level > 2, expect: contacts, optional: %s}"
    done = chil(
        "test",
        suite(idle % ("A", "false"), idle % ("B", "true")),
        "--out=out",
        "--no-report",
        "--workers=1",
    )
    assert done.returncode == 3 and "A is unexercised, as no case has passed it" in done.stdout
    assert junit_of_requirements() == {"A": ["error"], "B": ["skipped"]}
    assert ElementTree.parse("out/junit.xml").getroot().get("errors") == "1"


def test_one_failure_fails_the_campaign(suite, write):
    write(
        "more.yaml",
        "format: 1\nrequirements: [{id: DIP, while: holding, expect: ecc.line_voltage != 0}]",
    )
    campaign = run_suites(suite(OPENS % "55 ms"), require="more.yaml", **QUICK)
    assert campaign.verdict == "failed" and "--require more.yaml" in campaign.summary["command"]
    assert [case["verdict"] for case in campaign.cases()] == ["passed", "failed"]
    assert junit_of_requirements() == {"OPENS": [], "DIP": ["failure"]}


TESTS = """
import pytest

def test_closes(contactor):
    contactor.power_on()
    contactor.wait_until_holding()

@pytest.mark.xfail(reason="which excuses no requirement")
def test_opens(contactor):
    test_closes(contactor)
    contactor.power_off()
    contactor.advance("200 ms")
"""


@pytest.mark.parametrize(
    ("within", "options", "status", "words"),
    [
        ("55 ms", ["-n", "1"], 0, "OPENS: passed (tests: 1 passed, 1 unexercised)"),
        ("55 ms", ["-k", "test_closes"], 1, "OPENS is unexercised, as no test has passed it"),
        ("10 ms", [], 1, "did not hold within 10 ms"),
    ],
)
def test_in_a_pytest_session(write, within, options, status, words):
    write("test_card.py", TESTS)
    write("r.yaml", f"format: 1\nrequirements: [{OPENS % within}]")
    command = [sys.executable, "-m", "pytest", "-q", "--chil-require", "r.yaml", *options]
    done = subprocess.run([*command, "--junitxml=j.xml"], capture_output=True, text=True)
    assert done.returncode == status and words in done.stdout, done.stdout
    assert 'name="requirement OPENS"' in Path("j.xml").read_text()


def test_on_a_virtual_bench(cycle):
    assert (
        only(run(cycle(f"requirements: [{OPENS % '55 ms'}]"), bench="virtual"))["verdict"]
        == "passed"
    )
