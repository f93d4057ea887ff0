"""Exact 95% confidence intervals, which hold for the small counts of an acceptance test."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
_TAIL = (1 - CONFIDENCE) / 2


@dataclass(frozen=True, slots=True)
class Estimate:
    """`count` is the number of hits, occurrences or samples. The bounds are None where there are too few for any."""

    value: float
    low: float | None
    high: float | None
    count: int


def proportion(hits: int, trials: int) -> Estimate | None:
    """Clopper and Pearson's interval."""
    if not trials:
        return None
    low, high = stats.binomtest(hits, trials).proportion_ci(CONFIDENCE, method="exact")
    return Estimate(hits / trials, float(low), float(high), hits)


def rate(count: int, exposure: float) -> Estimate | None:
    """Garwood's interval for a Poisson rate, in counts for each unit of `exposure`."""
    if exposure <= 0:
        return None
    low = stats.gamma.ppf(_TAIL, count) if count else 0
    return Estimate(count / exposure, float(low / exposure), float(stats.gamma.isf(_TAIL, count + 1) / exposure), count)


def median(samples: Sequence[float]) -> Estimate | None:
    """The interval between two order statistics, which assumes no distribution. It needs six samples."""
    if not samples:
        return None
    bounds = stats.quantile_test(samples).confidence_interval(CONFIDENCE)
    low, high = (float(bound) if np.isfinite(bound) else None for bound in bounds)
    return Estimate(float(np.median(samples)), low, high, len(samples))
