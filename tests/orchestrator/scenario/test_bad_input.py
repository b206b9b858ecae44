import re
from pathlib import Path

import pytest

from contactor_hil import BadInputError, load_result, run

# The text follows `format: 1` and `stop: 1 ms`, so its first line is line 3.
SCENARIOS = [
    ("stpe: 1 ms", 3, "unknown key in a scenario 'stpe'. Did you mean 'step'?"),
    ("stop: 2 ms", 3, "'stop' is already given in line 2"),
    ("set:\n  ecc.suply_voltage: 1", 4, "Did you mean 'supply_voltage'?"),
    ("set:\n  eec.supply_voltage: 1", 4, "Did you mean 'ecc'?"),
    ("set:\n  supply_voltage: 1", 4, "Did you mean 'ecc.supply_voltage'?"),
    ("set:\n  ecc.supply_voltage: 230 A", 4, "wrong unit: expected a value in V"),
    ("set:\n  ecc.supply_voltage: 230 vlts", 4, "unknown unit 'vlts'"),
    ("set:\n  ecc.supply_voltage: 1 V**9**9**9", 4, "is not a unit"),
    ("set:\n  ecc.supply_voltage: 230,5 V", 4, "decimal point"),
    ("set:\n  ecc.supply_voltage: .nan", 4, "is not a number"),
    ("set:\n  ecc.supply_voltage: 1e999", 4, "too large"),
    ("set:\n  ecc.supply_voltage: 2 kV", 4, "'2 kV' is above the maximum, 1000 V"),
    ("set:\n  ecc.supply_voltage:", 4, "must be a single value, not nothing"),
    ("set:\n  ecc.supply_frequency: 314 rad/s", 4, "wrong unit"),
    ("set:\n  mechanics.mounting_angle: 30", 4, "above the maximum, 3.14159 rad"),
    ("set:\n  ecc.supply_on: maybe", 4, "neither true nor false"),
    ("set:\n  electromagnet.current: 1 A", 4, "is an output, and cannot be set"),
    ("set:\n  ecc.duty: 0.5", 4, "two sources: it is already driven by controller.duty"),
    ("set: [a]", 3, "must be a mapping"),
    ("connections:\n  - ecc.power -> ecc.v_mon", 4, "must end at an input"),
    ("connections:\n  - ecc.duty -> controller.plc_on", 4, "must start at an output"),
    ("connections:\n  - ecc.v_mon -> controller.plc_on", 4, "is real, but"),
    ("connections:\n  - ecc.i_mon -> controller.v_mon", 4, "would have two sources"),
    ("connections:\n  - ecc.power -> mechanics.force", 4, "W, which cannot be converted"),
    ("connections:\n  - ecc.power mechanics.force", 4, "not of the form"),
    ("system: contactor\ncomponents:\n  mechanics: mechanic3", 5, "Did you mean 'mechanics3'?"),
    ("system: contactor\ncomponents:\n  mechanics: gone.fmu", 5, "no such file: 'gone.fmu'"),
    ("system: contactor\ncomponents:\n  mechanics: ecc", 5, "lacks ports that mechanics needs"),
    ("system: contactor\ncomponents:\n  ecc: {step: 70 us}", 5, "not a whole multiple"),
    ("system: contactor\ncomponents:\n  a.b: ecc", 5, "a component's name"),
    ("components: {m: mechanics1}\nset: {ecc.supply_on: true}", 4, "add `system: contactor`"),
    ("system: contactor\ncomponents:\n  controler: controller", 5, "did you mean 'controller'?"),
    ("system: contactor\ncomponents:\n  ecc: {solver: dassl}", 5, "Choices: own, rk4"),
    ("system: contactor\ncomponents:\n  ecc: {solver_step: 1 us}", 5, "needs `solver`"),
    ("system: contactor\ncomponents:\n  ecc: {event_mode: true}", 5, "has event mode"),
    ("system: contacter", 3, "Did you mean 'contactor'?"),
    ("system: scenario.yaml", 3, "starts from itself"),
    ("order: [ecc, controller]", 3, "leaves out electromagnet, mechanics"),
    ("algorithm: jakobi", 3, "Did you mean 'jacobi'?"),
    ("step: 0", 3, "outside the range"),
    ("step: 50 V", 3, "expected a value in s"),
    ("inputs: gone.csv", 3, "no such file"),
    ("events:\n  - {set: {ecc.supply_on: true}}", 4, "either `at`"),
    ("events:\n  - {at: 0}", 4, "needs `set`"),
    ("events:\n  - {at: -1, set: {ecc.supply_on: true}}", 4, "is negative"),
    ("events:\n  - {at: 0, after: 1, set: {ecc.supply_on: true}}", 4, "`after` goes with `when`"),
    ("events:\n  - {at: 0, over: 1, set: {ecc.supply_on: true}}", 4, "cannot ramp"),
    ("events:\n  - at: 0\n    set: {electromagnet.turns: 5}", 5, "a fixed parameter"),
    ("events:\n  - {at: 0, set: {ecc.v_mon: 5}}", 4, "an output"),
    ("events:\n  - {when: ecc.v_mon = 1, set: {ecc.supply_on: true}}", 4, "not a condition"),
    ("events:\n  - {when: ecc.v_mon, set: {ecc.supply_on: true}}", 4, "so compare it"),
    ("events:\n  - {when: ecc.v_mon > 1 A, set: {ecc.supply_on: true}}", 4, "wrong unit"),
    ("record: {signals: [mechanic.*]}", 3, "Did you mean 'mechanics.*'?"),
    ("record: {signals: [*.current]}", 3, "in quotes"),
    ("expect:\n  closing_tim: {max: 1}", 4, "Did you mean 'closing_time'?"),
    ("expect:\n  closing_time: {maxx: 1}", 4, "Did you mean 'max'?"),
    ("expect:\n  closing_time: {min: 2, max: 1}", 4, "is above the maximum"),
    ("expect:\n  closing_time: {max: 1 A}", 4, "wrong unit"),
    ("expect:\n  closing_time: 1", 4, "give closing_time limits"),
    ("roles: {current: ecc.power}", 3, "must convert to A"),
    ("```", 3, "belong to Markdown"),
    ("set:\n\tecc.supply_on: true", 4, "Use spaces, not tabs"),
    ("set: " + "[" * 50_000, 3, "nested more than"),
]
TABLES = [
    ("ecc.supply_level\n1", 1, "no header row"),
    ("time,ecc.suply_level\n0,1", 1, "Did you mean 'supply_level'?"),
    ("time,ecc.duty\n0,1", 1, "two sources"),
    ("time,ecc.supply_level,ecc.supply_level\n0,1,1", 1, "two sources"),
    ("time,ecc.supply_voltage [A]\n0,1", 1, "wrong unit"),
    ("time,ecc.supply_level", 1, "no rows"),
    ("time,ecc.supply_level\n0,1\n\n1,x", 4, "'x' is not a number"),
    ("time,ecc.supply_level\n0,1\n1,", 3, "an empty cell"),
    ("time,ecc.supply_level\n# a comment\n0,1\n#N/A,1", 4, "'#N/A' is not a number"),
    ("time,ecc.supply_level\n0,nan", 2, "'nan' is not a number"),
    ("time,ecc.supply_level\n0,0,5", 2, "3 values, but the header has 2"),
    ("time,ecc.supply_level\n1,1\n0,1", 3, "time goes back"),
    ("time,ecc.supply_level\n0,1\n1,-2", 3, "below the minimum"),
    ("time,ecc.supply_on\n0,0\n1,0.5\n2,1", 3, "neither true nor false"),
    ("time;ecc.supply_voltage\n0,5;1.000", 2, "'1.000' is ambiguous"),
]


def problems(file):
    with pytest.raises(BadInputError) as caught:
        run(file)
    return caught.value.problems


@pytest.mark.parametrize(
    ("text", "line", "message"), SCENARIOS, ids=[case[2] for case in SCENARIOS]
)
def test_scenario(scenario, text, line, message):
    first = problems(scenario(f"stop: 1 ms\n{text}\n"))[0]
    assert re.match(rf"scenario\.yaml:{line}(:\d+)?: ", first)
    assert message in first


@pytest.mark.parametrize(("text", "line", "message"), TABLES)
def test_table(scenario, write, text, line, message):
    write("table.csv", text)
    (problem,) = problems(scenario("stop: 1 ms\ninputs: table.csv"))
    assert problem.startswith(f"table.csv:{line}: ")
    assert message in problem


def test_all_problems_are_listed_together(scenario):
    found = problems(
        scenario("stop: 1\nset: {ecc.a: 1, ecc.supply_level: -1}\nexpect: {b: {max: 1}}")
    )
    assert [problem.split(": ")[0] for problem in found] == [
        f"scenario.yaml:{n}" for n in (3, 3, 4)
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"stop: 1", "add `format: 1`"),
        (b"format: 2\nnew_key: 1", "format '2' is unknown"),
        (b"format: 1", "no stop time"),
        (b"format: 1\nstop: 1e9", "limit of 1e+12 steps"),
        (b"format: 1\nstop: 1e5", "more than a run keeps in memory"),
        (b"- a", "must be a mapping"),
        (b"PK\x03\x04\x00\x00", "not a text file"),
        (b"format: 1\n" + b"#" * (1 << 20), "larger than the limit"),
        (b"format: 1\nstop: !!python/object/apply:os.getpid []", "must be a single value"),
    ],
    ids=range(10),
)
def test_whole_file(content, message):
    Path("scenario.yaml").write_bytes(content)
    assert message in problems("scenario.yaml")[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_scenarios_as_windows_saves_them(encoding):
    text = "format: 1\r\nstep: 100\u00a0µs\r\nstop: 1ms\r\n"
    text += "set: {electromagnet.coil_temperature: 60 °C}"
    Path("scenario.yaml").write_bytes(text.encode(encoding))
    summary = run("scenario.yaml").summary
    assert summary["timing"]["steps"] == 10
    assert summary["run"]["components"]["electromagnet"]["parameters"]["coil_temperature"] == 333.15


@pytest.mark.parametrize("content", ["{", '{"format": 2}', '{"format": 1}', "[]"])
def test_results_of_an_unknown_kind(write, content):
    write("summary.json", content)
    with pytest.raises(BadInputError, match=r"summary\.json"):
        load_result(".")
