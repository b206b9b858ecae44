from contactor_hil import run


def test_a_limit_that_is_passed_over_is_noted(write):
    limits = "limits: {max_hold_power: 0.1 W, max_current: 9 A}"
    file = write("c.yaml", f"format: 1\nproduct: P\ncontactor: af370\n{limits}")
    (note,) = run("close-hold-open", contactor=file).summary["notes"]
    assert "above the contactor's max_hold_power of 0.1 W" in note
