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


@pytest.mark.parametrize(
    ("written", "taken", "other", "ratio"),
    [("MN", "MN", "mN", 1e-9), ("MV", "mV", "megavolt", 1e9), ("PW", "pW", "petawatt", 1e27)],
)
def test_a_spelling_with_two_meanings_names_the_other(written, taken, other, ratio):
    assert units.spelled(written) == taken
    assert f"If it means {other}," in units.doubt(written)
    assert units.doubt(other) is None
    factors = [units.parse(units.spelled(text)).factor for text in (written, other)]
    assert factors[1] / factors[0] == pytest.approx(ratio, rel=1e-12, abs=0)


def test_a_capital_s_may_be_siemens():
    assert units.spelled("mS") == "ms" and "msiemens" in units.doubt("mS")
    assert units.parse(units.spelled("msiemens")) == units.parse("mA/V")


def test_pint_is_asked_only_once_about_a_word_that_is_no_unit(monkeypatch):
    for _ in range(2):
        with pytest.raises(BadInputError, match="unknown unit 'Zeit'"):
            units.parse("Zeit")
        monkeypatch.setattr(units, "_ask_pint", lambda text: pytest.fail("asked again"))
