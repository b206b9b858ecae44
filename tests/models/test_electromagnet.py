import numpy as np
import pytest
from pytest import approx
from scipy.integrate import quad
from scipy.optimize import brentq

from contactor_hil import BadInputError, build, run
from contactor_hil.models import Electromagnet, ElectromagnetCircuit, ElectromagnetInductance

# Position (m), current (A), flux linkage (Wb), force (N), incremental inductance (H).
POINTS = [
    (0, 0.32, 0.7766, 459.93, 2.4207),
    (0, 5, 1.8195, 2524.7, 0.0526),
    (3.8e-3, 2, 0.4138, 80.58, 0.2069),
    (12e-3, 5, 0.4698, 59.75, 0.0940),
]
COARSE = """
    import numpy as np
    from contactor_hil.models import Electromagnet, ElectromagnetCircuit, tabulate

    class Coarse(Electromagnet):
        def characteristic(self):
            positions = 14e-3 * np.linspace(0, 1, 13) ** 2
            table = tabulate(ElectromagnetCircuit(), positions, [0, *np.geomspace(100, 1e4, 14)])
            return table{}
"""


@pytest.fixture(scope="module")
def circuit():
    model = ElectromagnetCircuit()
    model.start()
    return model


def flux_at(circuit, position, current):
    def excess(flux):
        return circuit.operating_point(position, flux).ampere_turns - 900 * current

    return brentq(excess, 0, 1e-2, xtol=1e-18)


@pytest.mark.parametrize(("position", "current", "linkage", "force", "inductance"), POINTS)
def test_operating_points(circuit, position, current, linkage, force, inductance):
    flux = flux_at(circuit, position, current)
    point = circuit.operating_point(position, flux)
    assert 900 * flux == approx(linkage, abs=5e-5)
    assert point.force == approx(force, rel=1e-4)
    assert 900**2 * point.permeance == approx(inductance, abs=5e-5)

    static = ElectromagnetInductance(anchor_position=position, current=current)
    static.start()
    assert (static.force, static.inductance) == approx((force, linkage / current), rel=0.01)


def test_force_is_the_derivative_of_the_co_energy(circuit):
    def co_energy(position):
        return quad(lambda i: 900 * flux_at(circuit, position, i), 0, 6, epsrel=1e-12)[0]

    slope = (co_energy(1e-3 + 1e-7) - co_energy(1e-3 - 1e-7)) / 2e-7
    assert circuit.operating_point(1e-3, flux_at(circuit, 1e-3, 6)).force == approx(
        -slope, rel=1e-6
    )


def test_default_table_follows_the_circuit(circuit):
    table, random = Electromagnet(), np.random.default_rng(1)
    for position, current in random.uniform((-2e-4, 0.3), (13.7e-3, 12), (300, 2)):
        flux = flux_at(circuit, position, current)
        point = table.operating_point(position, flux)
        assert point.ampere_turns == approx(900 * current, rel=0.01)
        assert point.force == approx(circuit.operating_point(position, flux).force, rel=0.01)


def test_the_kept_cell_gives_what_a_search_gives():
    magnet, random = Electromagnet(), np.random.default_rng(2)
    # Small moves mostly stay in a cell, and the walk passes every edge of the table.
    path = np.cumsum(random.normal(0, 0.02, (4000, 2)), axis=0)
    for position, flux in (-1e-3, 0) + np.abs(np.sin(3 * path)) * (16e-3, 3.5e-3):
        expected = magnet.operating_point(position, flux)
        assert magnet._point_in_step(position, flux) == approx(expected, rel=1e-9)


def test_a_subclass_with_its_own_operating_point_is_heard_in_the_step():
    class Weak(Electromagnet):
        def operating_point(self, position, flux):
            point = super().operating_point(position, flux)
            return point._replace(force=point.force / 2)

    magnets = [model(source_voltage=100.0) for model in (Weak, Electromagnet)]
    for magnet in magnets:
        magnet.start()
        magnet.advance(1e-3)
    assert 2 * magnets[0].force == approx(magnets[1].force)


def test_turns_scale_the_one_turn_table():
    few, many = Electromagnet(turns=450, flux_linkage=0.2), Electromagnet(flux_linkage=0.4)
    few.start()
    many.start()
    assert (few.force, few.current, few.inductance) == approx(
        (many.force, 2 * many.current, many.inductance / 4)
    )


def test_a_coarse_table_is_refined(write):
    write("coarse.py", COARSE.format(""))
    coarse = run("close-hold-open", use={"electromagnet": "coarse.py:Coarse"}).metrics
    exact = run("close-hold-open", use={"electromagnet": "electromagnet_circuit"}).metrics
    assert coarse["closing_time"] == approx(exact["closing_time"], abs=0.15e-3)
    assert coarse["opening_time"] == approx(exact["opening_time"], abs=0.15e-3)
    assert coarse["hold_force"] == approx(exact["hold_force"], rel=0.005)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("._replace(positions=positions[::-1])", "positions must be two or more rising"),
        ("._replace(force=table.force[1:])", "force must have 13 rows of 15"),
        ("._replace(flux=np.minimum(table.flux, 1e-3))", "flux must rise with current"),
    ],
)
def test_a_bad_table_is_refused(write, damage, message):
    write("coarse.py", COARSE.format(damage))
    with pytest.raises(BadInputError, match=f"coarse.py.*{message}"):
        build("coarse.py:Coarse")
