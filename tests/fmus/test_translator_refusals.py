import textwrap

import pytest

from contactor_hil import BadInputError, build

HEAD = """\
import math
import numpy as np
from contactor_hil.models import *

def forever(x):
    return forever(x)

def sometimes(x):
    if x > 0:
        return x

class Mine(ContinuousModel):
    gain = Parameter(1.0, "1", "gain")
    u = Input(0.0, "1", "input")
    y = Output(0.0, "1", "output")
    n = Output(0, "", "count")
    a = Local([0.0] * 3, "1", "array")
    x = State(0.0, "1", "state")

    def bump(self):
        self.n += 1
        return self.n

    def derivatives(self):
        self.der.x = self.u

    def outputs(self):
"""
FIRST = HEAD.count("\n") + 1


def refusal(write, text):
    write("mine.py", text)
    with pytest.raises(BadInputError) as caught:
        build("mine.py:Mine")
    return str(caught.value)


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("self.y = np.sin(self.u)", FIRST, "numpy.sin cannot be translated"),
        ("print(self.u)", FIRST, "print()"),
        ("self.y = math.gamma(self.u)", FIRST, "Choices: acos"),
        ("self.y = [v for v in self.a][0]", FIRST, "outside the translatable subset"),
        ("try:\n    pass\nfinally:\n    pass", FIRST, "`try:` is outside"),
        ("self.y = self.gian", FIRST, "Did you mean 'gain'?"),
        ("self.fresh = 1.0", FIRST, "Declare it in the class"),
        ("self.y = gain", FIRST, "Did you mean self.gain?"),
        ("self.gain = 2.0", FIRST, "cannot assign its parameter"),
        ("self.n = self.u", FIRST, "a float cannot be stored as int"),
        ("self.y = self.a[3]", FIRST, "index 3 is outside"),
        ("self.y = self.a[self.u]", FIRST, "must be an integer"),
        ("self.a = [1.0] * 3", FIRST, "assign the elements"),
        ("b = [0.0] * self.n", FIRST, "must be a constant integer"),
        ("if self.u:\n    k = 1\nself.y = k", FIRST + 2, "'k' may have no value"),
        ("self.y = self.n + self.bump()", FIRST, "on a line of its own"),
        ("self.y = self.u or 2.0", FIRST, "only for booleans"),
        ("self.y = 1 / 0", FIRST, "always fails"),
        ("self.n = 10**10**10", FIRST, "always fails"),
        ("self.y = forever(self.u)", 6, "recursion"),
        ("self.y = sometimes(self.u)", 8, "return a value on every path"),
        ("self.x = 1.0", FIRST - 1, "cannot assign the state"),
        ("self.y = (", FIRST, "never closed"),
    ],
)
def test_outside_the_subset(write, body, line, message):
    text = refusal(write, HEAD + textwrap.indent(body, " " * 8) + "\n")
    assert f"mine.py:{line}: " in text
    assert message in text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("self.der.x = self.u", "pass", "mine.py:24: Mine.derivatives() must assign self.der.x"),
        ('"1", "gain")', '"1", "gain", max=0.5)', "mine.py:13: ValueError: 1.0 is above the max"),
        ('"1", "gain")', '"1")', "mine.py:13: TypeError"),
        ('"1", "gain")', '"bananas", "gain")', "gain: unknown unit 'bananas'"),
        ("gain =", "step =", "'step' has a meaning in every model"),
        ("class Mine(", "class Mien(", "Did you mean 'Mien'?"),
        ("import math", "import no_such_module", "mine.py:1: ModuleNotFoundError"),
        ("    u =", "    gian = 2.0\n    gains = 2.0\n    u =", "mine.py:15: nothing uses 'gains'"),
        ("def bump(self):", "def load_tables(self):", "load_tables() assigns self.n"),
        ("import math", "raise SystemExit(0)", "mine.py:1: SystemExit"),
    ],
)
def test_bad_declarations(write, old, new, message):
    assert message in refusal(write, HEAD.replace(old, new) + "        pass\n")
