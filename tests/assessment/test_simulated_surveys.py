"""What the intervals and verdicts promise, over 500 surveys of patchy fields with GPS error."""

import pytest

from tests.support.simulated_surveys import simulate


def test_intervals_hold_the_truth_and_verdicts_are_safe_and_decisive():
    found = simulate(500, seed=0)
    assert found["refused"] < 0.06
    assert 0.87 <= found["sparse"]["coverage"] <= 0.95
    assert found["full"]["coverage"] == 1
    for interval in ("weight", "plough", "cell_weight"):
        assert 0.87 <= found["all"][interval] <= 0.95, interval
        assert min(found["sparse"][interval], found["full"][interval]) >= 0.87, interval
    for flights in (found["sparse"], found["full"]):
        assert max(flights["falsely_within"], flights["falsely_exceeds"]) <= 0.05
        assert min(flights["clear_cases_right"], flights["clean_cases_right"]) >= 0.9
        assert flights["polluted_bias"] == pytest.approx(0, abs=0.06)
