"""Generated programs give in C what they give in Python, or an error, and never another value.

Set CHIL_PROGRAM_SEEDS to a larger count to explore further.
"""

import importlib.util
import math
import os
import random
import textwrap
from pathlib import Path

import compiled
import pytest
from compiled import Compiled

from contactor_hil import BadInputError
from contactor_hil.fmus.translator.optimisation import optimised
from contactor_hil.fmus.translator.program import translate

pytestmark = pytest.mark.exercises_c

HEAD = """\
import math
from contactor_hil.models import Local, Model, Parameter

def fill(array, k, value):
    array[k % len(array)] = value

def ordered(low, high):
    if high < low:
        return high, low
    return low, high

class Generated(Model):
    case = Local(0, "", "")
    a, b, c = Parameter(0, "", ""), Parameter(0, "", ""), Parameter(0, "", "")
    x, y, z = Parameter(0.0, "1", ""), Parameter(0.0, "1", ""), Parameter(0.0, "1", "")
    p, q = Parameter(False, "", ""), Parameter(False, "", "")
    whole, real, truth = Local(0, "", ""), Local(0.0, "1", ""), Local(False, "", "")
    wholes = Local([1, -2, 3], "", "")
    derived = Local(0, "", "")

    def prepare(self):
        self.derived = self.a % 7 - 3

"""
SMALL = (0, 0, 1, 1, -1, 2, -2, 3, -3, 5, 7, -7, 10, 31, 61, 62, 63, 64, 100)
LARGE = (2**31, -(2**31), 2**53 + 1, -(2**53) - 1, 3**39, 2**61, 2**62 - 1, 1 - 2**62)
REALS = (0.0, -0.0, 0.1, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -7.25, 1e-9, 2.0**53, 2.0**62, 1e300)
COMPARISON = "< <= > >= == !="
# I, F and B stand for an expression of a type, N for any number, and K for an index.
FORMS = {
    "I": [
        *(f"(I {op} I)" for op in ("+", "-", "*", "//", "%", "&", "|", "^", ">>")),
        *("(I + 1)", "(I - 1)", "(B + I)", "(B - B)", "(-I)", "(~I)", "(-B)", "abs(I)"),
        *("(I << I % 70)", "(I << K)", "(I ** (I % 70))", "(I ** 2)", "(I ** 64)"),
        *("min(I, I)", "max(I, I, I)", "sum(row)", "max(row)", "(I if B else I)"),
        *("int(F)", "round(F)", "math.floor(F)", "math.ceil(F)", "int(B)"),
        *("row[K]", "self.wholes[K]", "(I, I, I)[K]"),
    ],
    "F": [
        *(f"(F {op} N)" for op in ("+", "-", "*", "/", "//", "%")),
        *(f"(N {op} F)" for op in ("+", "-", "*", "/", "//", "%")),
        *("(I / I)", "(I / I)", "(-F)", "abs(F)", "float(N)", "min(F, F)", "max(F, F)"),
        *("(F if B else F)", "(F ** 3)", "(I ** -3)", "float(I ** -(I % 90 - 45))"),
        *("math.sqrt(abs(F))", "math.copysign(F, F)", "math.fmod(F, F)"),
        *("float(max(I, F))", "float(I if B else F)"),
    ],
    "B": [
        *(f"(N {op} N)" for op in COMPARISON.split()),
        *("(I < N <= F)", "(I == float(I))", "(not N)", "bool(N)", "(I in (I, I))"),
        *(f"(B {op} B)" for op in ("and", "or", "&", "|", "^", "==")),
        *("(B if N else B)", "(I not in row)"),
    ],
}
NAMES = {
    "I": ("self.a", "self.b", "self.c", "self.derived", "self.whole", "i", "j"),
    "F": ("self.x", "self.y", "self.z", "self.real", "u"),
    "B": ("self.p", "self.q", "t"),
}
STATEMENTS = (
    *("i = I", "j = I", "u = F", "t = B", "self.whole = I", "self.real = F", "_ = I"),
    *("i += I", "j //= I", "i %= I", "j ^= I", "u *= N", "u -= N", "row[K] += I"),
    *("i, j = j, I", "i = j = I", "i, j = ordered(I, I)", "row[K] = I", "fill(row, I, I)"),
    *("fill(self.wholes, I, I)", "row[K], row[K] = row[K], I", "i, row[i % 3] = I, I"),
)


class Programs:
    def __init__(self, dice):
        self._dice, self._loops = dice, 0

    def text(self, form, depth=2):
        return "".join(self._expression(s, depth) if s in "IFBNK" else s for s in form)

    def _expression(self, kind, depth):
        dice = self._dice
        if kind == "K":
            return self.text(dice.choice(("0", "-1", "2", "I % 3", "I % 3", "I % 8 - 4")), 0)
        kind = dice.choice("IIFFB") if kind == "N" else kind
        if depth and dice.random() < 0.6:
            return self.text(dice.choice(FORMS[kind]), depth - 1)
        return dice.choice(NAMES[kind]) if dice.random() < 0.7 else f"({value(kind, dice)!r})"

    def block(self, depth, in_loop=False):
        return "\n".join(self._statement(depth, in_loop) for _ in range(self._dice.randint(1, 2)))

    def _statement(self, depth, in_loop):
        dice = self._dice
        if not depth or dice.random() < 0.5:
            return self.text(dice.choice(STATEMENTS))
        self._loops += 1
        k = f"k{self._loops}"
        head, loops = dice.choice(
            (
                ("if B:", in_loop),
                ("if N:", in_loop),
                (f"for {k} in range(I % 4):\n    j ^= {k}", True),
                (f"for {k} in range(I % 5, -2, -2):\n    i += row[{k} % 3]", True),
                (f"for {k}, v{k} in enumerate(row):\n    row[{k} - 1] ^= v{k}", True),
                (f"for {k} in (I, i, j):\n    i = {k} - j", False),
                (f"{k} = 0\nwhile {k} < 3 and B:\n    {k} += 1", True),
            )
        )
        lines = [self.text(head, 1), indented(self.block(depth - 1, loops))]
        if loops and dice.random() < 0.5:
            jump = dice.choice(("break", "continue", "return"))
            lines.append(indented(self.text(f"if B:\n    {jump}\nj += 1", 1)))
        if head.startswith("if"):
            lines += ["else:", indented(self.block(depth - 1, loops))]
        return "\n".join(lines)

    def body(self):
        start = "i, j, u, t = self.a, self.b, self.x, self.p\nrow = [self.c, 2, -5]"
        end = "self.whole ^= i ^ j ^ row[0] ^ row[1] ^ row[2]\nself.real, self.truth = u, t"
        if self._dice.random() < 0.5:
            return f"{start}\n{self.block(2)}\n{end}"
        result = self._dice.choice(("self.whole = I", "self.real = F", "self.truth = B"))
        return f"{start}\n{self.text(result, 3)}"


def value(kind, dice):
    if kind == "B":
        return dice.random() < 0.5
    if kind == "F":
        return dice.choice(REALS) if dice.random() < 0.7 else dice.uniform(-9, 9)
    large = (*LARGE, dice.randrange(1 - 2**62, 2**62))
    return dice.choice(SMALL if dice.random() < 0.75 else large)


def values(names, dice):
    return {n: value("I" if n in "abc" else "F" if n in "xyz" else "B", dice) for n in names}


def indented(text, levels=1):
    return textwrap.indent(text, "    " * levels)


def model_of(bodies):
    methods = (f"def case_{k}(self):\n{indented(body)}\n" for k, body in enumerate(bodies))
    calls = (f"    if self.case == {k}:\n        self.case_{k}()" for k in range(len(bodies)))
    # The translator reads the source through a cache of lines, so no name is used twice.
    file = Path(f"generated_{len(list(Path().glob('*.py')))}.py").absolute()
    file.write_text(HEAD + indented("\n".join([*methods, "def step(self, dt):", *calls])))
    spec = importlib.util.spec_from_file_location(file.stem, file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.Generated


def translatable_bodies(dice, count):
    programs, bodies = Programs(dice), []
    while len(bodies) < count:
        body = programs.body()
        try:
            translate(model_of([body]))
            bodies.append(body)
        except BadInputError as refusal:
            assert any(text in str(refusal) for text in ("always fails", "2**62", "is outside"))
    return bodies


def instance_of(model, **given):
    instance = model()
    vars(instance).update(given)
    instance.prepare()
    return instance


def in_c(library, instance):
    library.take_state(instance)
    return library.call("advance", 1.0) or library.values()


def in_python(library, instance):
    try:
        instance.advance(1.0)
    except (ArithmeticError, ValueError, IndexError) as error:
        return error
    return library.values_of(instance)


def is_real_trouble(error):
    """Where C goes on with infinity or NaN."""
    signs = ("float", "math", "0.0 cannot", "out of range')")
    return str(error) == "division by zero" or any(sign in str(error) for sign in signs)


@pytest.fixture(autouse=True)
def _no_warnings(monkeypatch):
    # Compilers rightly find fault with programs such as `i == i`.
    monkeypatch.setenv("CFLAGS", f"{os.environ.get('CFLAGS', '')} -w")


@pytest.mark.parametrize("seed", range(int(os.environ.get("CHIL_PROGRAM_SEEDS", 1))))
def test_generated_programs(seed, monkeypatch):
    dice = random.Random(seed)
    bodies = translatable_bodies(dice, 90)
    if seed % 2 == 0:
        # One `copysign` anywhere would keep all products with zero from being folded.
        bodies = [body for body in bodies if "copysign" not in body]
    model = model_of(bodies)
    library = Compiled(model)
    fixed = {**values("ap", dice), "a": dice.choice(SMALL), "x": dice.choice(REALS), "y": 0.0}
    frozen = type("Frozen", (model,), {}, freeze=fixed)
    prepared = instance_of(frozen, **fixed)
    monkeypatch.setattr(compiled, "translate", lambda m: optimised(translate(m), prepared))
    folded, outcomes = Compiled(frozen), []
    for case, body in enumerate(bodies):
        for trial in range(60):
            given = {**values("abcxyzpq", dice), **(fixed if trial % 2 else {}), "case": case}
            found = in_c(library, instance_of(model, **given))
            expected = in_python(library, instance_of(model, **given))
            about = f"{given}\n{body}"
            outcomes.append(found == expected)
            if isinstance(expected, Exception):
                assert isinstance(found, str) or is_real_trouble(expected), about
            elif isinstance(found, str):
                assert "overflow" in found or "too large" in found, about
            else:
                assert repr(found) == repr(expected), about
                if trial % 2 and math.isfinite(found["real"]):
                    assert in_c(folded, instance_of(model, **given)) == found, about
    assert sum(outcomes) > 0.6 * len(outcomes)


BIG, ERROR = 2**53 + 1, "an error"
# The program, its parameters, and the value that it must give.
CORNERS = [
    ("self.whole = self.a << self.b", {"a": 1, "b": 100}, ERROR),
    ("self.whole = (self.a + 1 | self.a) + 1", {"a": 2**62 - 1}, ERROR),
    ("self.whole = (self.a - 9) % (-self.a + 8)", {"a": 1 - 2**62}, 2**62 + 6),
    ("self.whole = int(self.a**64 % 7)", {"a": 3}, ERROR),
    ("self.whole = self.a**65", {"a": -1}, -1),
    ("self.whole = int(self.x / 2**64)", {"x": 2.0**70}, 64),
    ("self.whole = int(self.a**-self.b)", {"a": 3, "b": -39}, ERROR),
    ("self.whole = int(self.a**-self.b * 8)", {"a": 2, "b": 2}, 2),
    ("self.whole = self.a > self.x", {"a": BIG, "x": 2.0**53}, 1),
    (f"self.whole = self.x == {BIG}", {"x": 2.0**53}, 0),
    (f"self.whole = {BIG} == 2.0**53", {}, 0),
    ("self.whole = float(self.a) == self.b", {"a": BIG, "b": BIG}, 0),
    ("self.whole = int(self.a / self.b)", {"a": BIG, "b": 3}, BIG // 3),
    (f"self.whole = int({BIG} / 3)", {}, BIG // 3),
    ("self.whole = int(max(self.a, 0.5))", {"a": BIG}, ERROR),
    (f"self.whole = int({BIG} if self.p else 0.5)", {"p": True}, ERROR),
    ("self.whole = self.p & (1 // self.a > 0)", {}, ERROR),
    ("_ = 1 // self.a", {}, ERROR),
    ("self.whole = (1 // self.a, 2)[1]", {}, ERROR),
    ("self.whole = len((1 // self.a, 2))", {}, ERROR),
]


def test_corners():
    model = model_of([body for body, _, _ in CORNERS])
    library = Compiled(model)
    results = [in_c(library, instance_of(model, case=k, **c[1])) for k, c in enumerate(CORNERS)]
    found = [ERROR if isinstance(result, str) else result["whole"] for result in results]
    assert found == [expected for _, _, expected in CORNERS]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("pair = ([0, 0], 1)\nfill(pair[0], 0, 5)", "cannot be changed"),
        ("pair = ([0, 0], 1)\nrow = pair[0]\nrow[0] = 5", "cannot be changed"),
        ("for row in ([0], [1]):\n    fill(row, 0, 5)", "cannot be changed"),
        ("one, same = ([0],) * 2\none[0] = 5", "cannot be changed"),
    ],
)
def test_what_would_give_another_value_is_refused(body, message):
    with pytest.raises(BadInputError, match=message):
        translate(model_of([body]))


def test_freezing_keeps_the_sign_of_a_zero_where_it_shows(monkeypatch):
    model = model_of(["self.real = math.atan2(self.y * self.x, -1.0)"])
    frozen = type("Frozen", (model,), {}, freeze=["y"])
    monkeypatch.setattr(compiled, "translate", lambda m: optimised(translate(m), frozen()))
    assert in_c(Compiled(frozen), instance_of(frozen, x=-1.0))["real"] == -math.pi
