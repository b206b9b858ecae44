"""What each spelling of a unit means. The expected values are from the SI's definitions."""

import pytest

from contactor_hil import BadInputError
from contactor_hil.fmus import units


@pytest.mark.parametrize(
    ("product", "meaning"),
    [
        *(("Ns", "N*s"), ("Ns/m", "kg/s"), ("kNs2/m", "Mg"), ("N/Vs", "A/m")),
        *(("mVs", "mWb"), ("As", "C"), ("Ws", "J"), ("Nm", "J"), ("mNm/A", "mWb")),
    ],
)
def test_symbols_side_by_side_are_a_product(product, meaning):
    assert units.parse(product) == units.parse(meaning)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *(("(Volts)", "V"), ("KN", "kN"), ("kNewton", "kN"), ("US", "us"), ("NS", "ns")),
        *(("mv", "mV"), ("mN", "mN"), ("Ns", "Ns"), ("Pa", "Pa"), ("h", "h"), ("Meters", "m")),
        *(("-", ""), ("CH1", None)),
    ],
)
def test_a_spelling_with_one_meaning_needs_no_note(written, meant):
    assert (units.spelled(written), units.doubt(written)) == (meant, None)


@pytest.mark.parametrize("written", ["MN", "MV", "(MA)", "MVAC", "MN/m"])
def test_a_capital_m_that_could_be_milli_is_in_doubt(written):
    assert "could be milli or mega" in units.doubt(written)
    assert units.doubt("megavolt") is units.doubt("MOhm") is units.doubt("MS") is None


@pytest.mark.parametrize(
    ("typed", "wanted", "meaning"),
    [
        *(("mS", "s", "ms"), ("mS", "A/V", "mA/V"), ("MS", "s", "ms"), ("h", "H", "H")),
        *(("C", "K", "degC"), ("C", "A*s", "A*s"), ("a", "A", "A"), ("℃", "K", "degC")),
        *(("kVAC", "V", "kV"), ("V dc", "V", "V"), ("mArms", "A", "mA"), ("KHZ", "Hz", "kHz")),
        *(("Ohms", "Ohm", "V/A"), ("milliseconds", "s", "ms"), ("percent", "1", "%")),
    ],
)
def test_the_wanted_dimension_chooses_the_meaning(typed, wanted, meaning):
    assert units.meant(typed, units.parse(wanted)) == units.parse(meaning)


@pytest.mark.parametrize("typed", ["Vpp", "mhz", "Prozent"])
def test_what_has_no_certain_meaning_is_no_unit(typed):
    assert units.spelled(typed) is None


def test_pint_is_asked_only_once_about_a_word_that_is_no_unit(monkeypatch):
    for _ in range(2):
        with pytest.raises(BadInputError, match="unknown unit 'Zeit'"):
            units.parse("Zeit")
        monkeypatch.setattr(units, "_ask_pint", lambda text: pytest.fail("asked again"))
