"""Terms that depend only on parameters leave the step, and nothing else changes."""

import ctypes
import math
import sys

import fmpy
import pytest
from fmpy.fmi1 import FMICallException

from contactor_hil import build
from contactor_hil.fmus.translator import ir
from contactor_hil.fmus.translator.hoisting import hoisted
from contactor_hil.fmus.translator.program import translate
from contactor_hil.models import Input, Local, Model, Output, Parameter

pytestmark = pytest.mark.exercises_c


def decayed(value, dt, time_constant):
    return value * math.exp(-dt / time_constant)


class Lags(Model):
    u = Input(1.0, "1", "input")
    w = Input(0.0, "1", "another input")
    slow = Output(1.0, "1", "a slow lag")
    fast = Output(1.0, "1", "a fast one, by the same function")
    signs = Output(0.0, "1", "tells the two zeros apart")
    count = Output(0, "", "a whole number")
    tau = Parameter(0.5, "s", "time constant")
    divisor = Parameter(0, "", "guarded against zero")
    ratio = Output(0.0, "1", "a guarded quotient")
    capacity = Parameter(2.0, "1", "0 is off")
    _half = Local(0.0, "s", "half the time constant")
    _gain = Local(1.0, "1", "changes in the step")

    def prepare(self):
        self._half = self.tau / 2

    def step(self, dt):
        scale = self.tau
        if self.u > 1.5:
            scale = 2.0
        self.slow = decayed(self.slow, dt, self.tau) + self.u * (scale * self.tau)
        self.fast = decayed(self.fast, dt, self._half) + self._gain * self.tau + self.w
        self._gain *= 0.5
        self.signs = math.copysign(self.u, self.tau * 0.0) - math.copysign(self.u, self.tau * -0.0)
        if self.divisor != 0:
            self.count += 7 // self.divisor
        if self.capacity > 0.0:
            self.ratio = self.u * (dt / self.capacity)


@pytest.fixture(params=[2, 3])
def lags(request, tmp_path):
    """The FMU while it steps, with its value references."""
    (file,) = build(f"{__file__}:Lags", out=".", fmi=request.param)
    about = fmpy.read_model_description(file)
    fmu = fmpy.instantiate_fmu(fmpy.extract(file, tmp_path / "lags"), about, "CoSimulation")
    if request.param == 2:
        fmu.setupExperiment(stopTime=1.0)
        fmu.enterInitializationMode()
    else:
        fmu.enterInitializationMode(stopTime=1.0)
        fmu.getReal, fmu.setReal = fmu.getFloat64, fmu.setFloat64
        fmu.getInteger, fmu.setInteger = fmu.getInt32, fmu.setInt32
    fmu.exitInitializationMode()
    yield fmu, {variable.name: variable.valueReference for variable in about.modelVariables}
    fmu.freeInstance()


def test_no_exponential_is_left_in_the_step():
    def exponentials(program):
        functions = ir.callees_first(program.entries["advance"])
        nodes = ir.walk([function.body for function in functions if not function.works_ahead])
        return sum(getattr(node, "name", "") == "exp" for node in nodes)

    program = translate(Lags)
    assert (exponentials(program), exponentials(hoisted(program))) == (1, 0)


def test_results_follow_parameters_inputs_and_the_step_exactly(lags):
    (fmu, reference), model = lags, Lags()
    model.start()
    changes = [{}, {}, {"tau": 0.125}, {"u": 2.0}, {"w": 3.0, "u": 1.0}, {"u": 0.5, "w": 1.0}]
    for dt, change in zip((0.01, 0.02, 0.02, 0.02, 0.02, 0.01), changes, strict=True):
        fmu.setReal([reference[name] for name in change], list(change.values()))
        vars(model).update(change)
        model.prepare()
        fmu.doStep(model.time, dt)
        model.advance(dt)
        for names in (("slow", "fast", "signs"), ("signs", "fast", "slow"), ("fast",)):
            found = fmu.getReal([reference[name] for name in names])
            assert list(found) == [getattr(model, name) for name in names]
    fmu.setInteger([reference["divisor"]], [2])
    fmu.doStep(model.time, 0.01)
    assert list(fmu.getInteger([reference["count"]])) == [3]


@pytest.mark.parametrize("time", [0.25, 0.75, 1.0])
def test_a_step_like_the_last_is_still_checked(lags, time):
    fmu, _ = lags
    fmu.doStep(0.0, 0.5)
    if time == 1.0:
        fmu.doStep(0.5, 0.5)
    with pytest.raises(FMICallException):
        fmu.doStep(time, 0.5)


def test_nothing_is_taken_after_the_end(lags):
    fmu, reference = lags
    fmu.doStep(0.0, 0.25)
    fmu.terminate()
    with pytest.raises(FMICallException):
        fmu.setReal([reference["u"]], [1.0])
    with pytest.raises(FMICallException):
        fmu.doStep(0.25, 0.25)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the flags through glibc")
def test_a_guarded_division_by_zero_does_not_show_to_the_host(lags):
    (fmu, reference), libm, flags = lags, ctypes.CDLL("libm.so.6"), []
    for step, capacity in enumerate((3.0, 0.0)):
        fmu.setReal([reference["capacity"]], [capacity])
        libm.feclearexcept(0xFF)
        fmu.doStep(0.01 * step, 0.01)
        flags.append(libm.fetestexcept(0xFF))
    assert flags[0] == flags[1]
