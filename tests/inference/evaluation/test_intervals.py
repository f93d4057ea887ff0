import math

import pytest

from inference.evaluation.intervals import Estimate, median, proportion, rate


def test_proportions_agree_with_the_closed_form_and_the_tables():
    assert proportion(10, 10).low == pytest.approx(0.025 ** (1 / 10))
    assert (proportion(8, 10).low, proportion(8, 10).high) == pytest.approx((0.4439, 0.9748), abs=1e-4)


def test_rates_agree_with_the_closed_form_and_the_tables():
    assert (rate(0, 2).low, rate(0, 2).high) == pytest.approx((0, -math.log(0.025) / 2))
    assert (rate(4, 1).low, rate(4, 1).high) == pytest.approx((1.0899, 10.2416), abs=1e-4)


def test_a_median_has_bounds_from_six_samples_on():
    assert median([1, 2, 3, 4, 50]) == Estimate(3, None, None, 5)
    assert median([6, 1, 2, 3, 4, 5]) == Estimate(3.5, 1, 6, 6)
    assert median(range(1, 21)) == Estimate(10.5, 6, 15, 20)


def test_nothing_measured_is_not_zero():
    assert (proportion(0, 0), rate(0, 0), median([])) == (None, None, None)
