"""FMUs that we did not make, well behaved or not."""

from pathlib import Path

import pytest
from foreign import repacked
from pytest import approx

from contactor_hil import BadInputError, InvalidRunError, Simulation, load_result, run

pytestmark = pytest.mark.exercises_c


def test_runs_alone_with_its_own_defaults(foreign_fmu):
    signals = run(foreign_fmu, set={"foreign.label": "naïve: {x}"}).signals
    assert list(signals["time"]) == [k / 1000 for k in range(11)]
    assert set(signals["foreign.body.y[1,2]"]) == {6}
    assert set(list(signals.values())[-1]) == {len("naïve: {x}".encode())}


def test_two_instances_with_units_of_their_own(scenario, foreign_fmu):
    file = scenario(f"""
        components: {{m: '@Metric', a: {foreign_fmu}, b: {foreign_fmu}, c: '@Customary'}}
        connections:
          - m.length -> a.u
          - b.body.y[1,2] -> c.length
        events: [{{at: 1 ms, set: {{b.u: 1 km}}}}]
        record: {{signals: ["a.body.y[1,2]", c.length]}}
        stop: 2 ms
    """)
    run(file, out="out", report=False)
    signals = load_result("out").signals
    assert signals["a.body.y[1,2]"][-1] == approx(0.0025)
    assert (signals["c.length"][0], signals["c.length"][-1]) == (1.2e6, 2e6)


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ("crash", "foreign crashed (SIGSEGV) in fmi2DoStep at 0.005 s"),
        ("error", "foreign reported an error in fmi2DoStep at 0.005 s: solver gave up at 100%"),
        ("hang", "foreign hung in fmi2DoStep at 0.005 s: no answer for 2 s (see `timeout`)"),
        ("end", "foreign ended the simulation at 0.005 s"),
        ("discard", "foreign reported discard in fmi2DoStep at 0.005 s"),
    ],
)
def test_trouble_makes_the_run_invalid_and_keeps_the_rows(scenario, foreign_fmu, trouble, reason):
    file = scenario(f"components: {{foreign: {foreign_fmu}}}\nstep: 1 ms\nstop: 1\ntimeout: 2 s")
    result = run(file, set={"foreign.trouble": trouble})
    assert (result.verdict, result.summary["reason"]) == ("invalid", reason)
    assert result.signals["time"][-1] == 0.005
    assert run(foreign_fmu).passed


def test_a_failed_simulation_raises_until_it_is_reset(foreign_fmu):
    with Simulation(foreign_fmu, set={"foreign.trouble": "crash"}) as simulation:
        for _ in range(2):
            with pytest.raises(InvalidRunError, match="crashed"):
                simulation.advance()
        simulation.reset()
        simulation.advance("2 ms")
        assert simulation.finish().passed


def test_warnings_and_prints_do_no_harm(foreign_fmu):
    assert run(foreign_fmu, set={"foreign.trouble": "print"}).passed
    warned = run(foreign_fmu, set={"foreign.trouble": "warn"})
    assert warned.passed
    metadata, logged = warned.summary["notes"]
    assert "InitialUnknowns" in metadata
    assert logged == "foreign logged: <b>running hot</b> at 100%"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"foreign.onset": 1, "foreign.trouble_time": 2}, "is an alias of foreign.onset"),
        ({"foreign.trouble": "crahs"}, "Did you mean 'crash'"),
        ({"foreign.u": -1}, "below the minimum"),
    ],
)
def test_settings_are_checked(foreign_fmu, settings, message):
    with pytest.raises(BadInputError, match=message):
        run(foreign_fmu, set=settings)


def binary_name(files):
    return next(name for name in files if name.startswith("binaries"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.update({"../evil": b""}), "entry outside its folder"),
        (lambda f: f.update({"..\\evil": b""}), "entry outside its folder"),
        (lambda f: f.pop("modelDescription.xml"), "no modelDescription.xml"),
        (lambda f: f.update({"modelDescription.xml": b"<a"}), "cannot be read"),
        (lambda f: f.update({"binaries/win32/x": f.pop(binary_name(f))}), "Its platforms: win32"),
        (lambda f: f.update({binary_name(f): b"not a library" * 9}), "cannot be used: .*ELF"),
        (lambda f: f.update({binary_name(f): f[binary_name(f)][:3000]}), "library"),
        (lambda f: f.update({str(k): b"" for k in range(100_001)}), "unpacks to more than"),
    ],
)
def test_a_broken_archive_is_bad_input(foreign_fmu, change, message):
    with pytest.raises(BadInputError, match=message):
        run(repacked(foreign_fmu, Path("broken.fmu"), change))
