"""The monitor against an oracle that reads the definitions literally, on generated traces."""

import json
import random

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from pytest import approx

from contactor_hil import run

pytestmark = pytest.mark.exercises_c

NAMES = ("a", "b", "c")
STEP = 1e-3


def trace(rng, length):
    """Levels that last from one step to several of the monitor's blocks."""
    longest = rng.choice((2, 8, 60, 400))
    values = []
    while len(values) < length:
        values += [rng.randint(-4, 4) + rng.choice((0, 0, 0.25))] * rng.randint(1, longest)
    return np.array(values[:length], float)


def trailing(values, count, function):
    padded = np.concatenate([np.full(count - 1, np.nan), values])
    return function(sliding_window_view(padded, count), axis=1)


def amount(rng, traces, depth):
    """The text of a random expression, and its value at each step."""
    kind = rng.choice(("signal",) * 3 + ("+", "-", "*", "abs", "mean", "rms", "min", "max") * depth)
    if kind == "signal":
        name = rng.choice(NAMES)
        return f"{name}.u", traces[name]
    text, values = amount(rng, traces, depth - 1)
    if kind in "+-*":
        other, others = amount(rng, traces, depth - 1)
        return f"({text} {kind} {other})", {"+": np.add, "-": np.subtract, "*": np.multiply}[kind](
            values, others
        )
    if kind == "abs":
        return f"abs({text})", abs(values)
    steps = rng.choice((1, 2, 7, 150))
    found = {
        "mean": lambda: trailing(values, steps, np.nanmean),
        "rms": lambda: np.sqrt(trailing(values**2, steps, np.nanmean)),
        "min": lambda: trailing(values, steps + 1, np.nanmin),
        "max": lambda: trailing(values, steps + 1, np.nanmax),
    }[kind]()
    return f"{kind}({text}, {steps} ms)", found


def condition(rng, traces, depth):
    """The text of a random condition, whether it holds at each step, and by how much."""
    kind = rng.choice(("compare",) * 3 + ("not", "and", "or", "min", "max") * depth)
    if kind == "compare":
        text, values = amount(rng, traces, depth)
        # Sums round differently here and there, so only a plain signal may meet its limit exactly.
        limit = rng.randint(-4, 4) + (0.0123 if "(" in text else 0)
        operator = rng.choice(("<", "<=", ">", ">=", "==", "!="))
        ufuncs = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
        holds = {**ufuncs, "==": np.equal, "!=": np.not_equal}[operator](values, limit)
        return f"{text} {operator} {limit}", holds, np.where(holds, 1, -1) * abs(values - limit)
    text, holds, margin = condition(rng, traces, depth - 1)
    if kind == "not":
        return f"not ({text})", ~holds, -margin
    if kind in ("min", "max"):
        steps, function = rng.choice((1, 5, 140)), np.nanmin if kind == "min" else np.nanmax
        held, least = (trailing(v.astype(float), steps + 1, function) for v in (holds, margin))
        return f"{kind}({text}, {steps} ms)", held > 0, least
    other, also, by = condition(rng, traces, depth - 1)
    function = np.minimum if kind == "and" else np.maximum
    return f"({text}) {kind} ({other})", function(holds, also), function(margin, by)


def obligation(edge, holds, ends, within, lasting):
    """The fate of one obligation, by following every t' in [t, t + within] step by step."""
    if ends[edge] and lasting:
        return "dropped", None
    alive = []
    for now in range(edge, len(holds)):
        before, alive = alive, [*alive, *[now] * (now <= edge + within)] if holds[now] else []
        if ends[now]:
            return ("met", (alive or before)[0] - edge) if alive or before else ("dropped", None)
        if alive and now - alive[0] >= lasting:
            return "met", alive[0] - edge
        if not alive and now >= edge + within:
            return "failed", now
    return "open", None


def with_after(rng, traces, holds):
    text, after, _ = condition(rng, traces, rng.randint(0, 1))
    within, lasting = rng.choice((0, 1, 3, 20, 150)), rng.choice((0, 1, 4, 30, 300))
    keys = {"after": text, "within": f"{within} ms", "for": f"{lasting} ms"}
    ends = np.zeros(len(holds), bool)
    if rng.random() < 0.5:
        keys["unless"], ends, _ = condition(rng, traces, 0)
    edges = (np.flatnonzero(after[1:] & ~after[:-1]) + 1).tolist()
    fates = {fate: [] for fate in ("failed", "open", "met", "dropped")}
    for edge in edges:
        fate, number = obligation(edge, holds, ends, within, lasting)
        fates[fate].append(number)
    right = {"triggers": len(edges), "verdict": "undecided" if fates["open"] else "unexercised"}
    if fates["failed"]:
        right.update(verdict="failed", time=min(fates["failed"]) * STEP)
    elif fates["met"] and not fates["open"]:
        right.update(verdict="passed", response_time=max(fates["met"]) * STEP)
        if within:
            right["margin"] = (within - max(fates["met"])) * STEP
    return keys, right


def with_while(rng, traces, holds, margin):
    keys, gate = {}, np.ones(len(holds), bool)
    if rng.random() < 0.8:
        keys["while"], gate, _ = condition(rng, traces, rng.randint(0, 2))
    right = {"triggers": int(np.count_nonzero(np.diff(gate.astype(int), prepend=0) > 0))}
    if not gate.any():
        return keys, {**right, "verdict": "unexercised"}
    right.update(verdict="passed", margin=margin[gate].min())
    if (missed := np.flatnonzero(gate & ~holds)).size:
        right.update(verdict="failed", time=missed[0] * STEP)
    return keys, right


def compare_with_the_oracle(seed, scenario, write, **options):
    rng = random.Random(seed)
    length = rng.choice((127, 128, 129, 385, 700))
    traces = {name: trace(rng, length) for name in NAMES}
    rows = (
        ",".join(map(str, (k, *row))) for k, row in enumerate(zip(*traces.values(), strict=True))
    )
    write("trace.csv", "\n".join(["time [ms],a.u,b.u,c.u", *rows]))
    requirements, answers = [], []
    for number in range(40):
        text, holds, margin = condition(rng, traces, rng.randint(0, 2))
        keys, right = (
            with_after(rng, traces, holds) if number % 3 else with_while(rng, traces, holds, margin)
        )
        requirements.append({"id": f"R{number}", "expect": text, **keys})
        answers.append(right)
    file = scenario(
        f"components: {{a: '@Gain', b: '@Gain', c: '@Gain'}}\nstep: 1 ms\nstop: {length - 1} ms\n"
        f"inputs: trace.csv\nrecord: {{signals: [], every: 1 s}}\noverrun_budget: 100 %\n"
        f"requirements: {json.dumps(requirements)}"
    )
    found = run(file, **options).requirements
    for requirement, result, right in zip(requirements, found, answers, strict=True):
        assert {key: result[key] for key in right} == approx(right, abs=1e-6), (seed, requirement)
    return [(r["verdict"], "after" in q) for r, q in zip(found, requirements, strict=True)]


@pytest.mark.parametrize(
    "seeds", [range(12), pytest.param(range(12, 150), marks=pytest.mark.thorough)]
)
def test_generated_requirements(scenario, write, seeds):
    seen = {kind for seed in seeds for kind in compare_with_the_oracle(seed, scenario, write)}
    assert len(seen) == 7, "each verdict must occur, with and without `after`"


def test_in_real_time_each_step_is_judged_alone(scenario, write):
    compare_with_the_oracle(1, scenario, write, realtime=True)


@pytest.mark.parametrize("window", ["min", "max", "mean"])
def test_a_nan_spoils_a_window_for_as_long_as_it_is_in_it(scenario, window):
    ratio = f"{window}(a.u / a.u, 20 ms)"
    file = scenario(f"""
        components: {{a: '@Gain', clock: '@Gain'}}
        step: 1 ms
        stop: 0.6
        set: {{a.u: 1}}
        events:
          - {{at: 0.3, for: 1 ms, set: {{a.u: 0}}}}
          - {{at: 0, over: 0.6, set: {{clock.u: 600}}}}
        requirements:
          - {{id: DURING, while: 310 < clock.u, expect: '0.5 < {ratio} < 2'}}
          - {{id: OUTSIDE, while: clock.u < 299.5 or clock.u > 321, expect: '0.5 < {ratio} < 2'}}
    """)
    assert [result["verdict"] for result in run(file).requirements] == ["failed", "passed"]


def test_a_level_that_changes_between_two_blocks_is_seen(scenario):
    file = scenario("""
        components: {a: '@Gain'}
        step: 1 ms
        stop: 1
        events: [{at: 512 ms, set: {a.u: 3}}]
        requirements: [{id: LOW, expect: 2 * a.u < 5}]
    """)
    assert run(file).requirements[0]["time"] == approx(0.512)
