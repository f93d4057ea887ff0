"""The normal-motion distribution (section 4.2.3)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from inference.detections import Bools, Floats


@dataclass(frozen=True, slots=True)
class Source:
    """Observations of normal motion from one origin: a vehicle's history, its neighbours, or the scene."""

    count: Floats
    mean: Floats
    variance: Floats


@dataclass(frozen=True, slots=True)
class Reference:
    """q(x) = N(`mean`, `variance`) of Eq. 8. `mean_variance` is P of Eq. 6; `count` is all the observations."""

    mean: Floats
    variance: Floats
    mean_variance: Floats
    count: Floats


def summarise(values: Floats, members: Bools) -> Source:
    """The sample mean and variance of Eq. 5, over the members of the last axis."""
    count = members.sum(axis=-1).astype(float)
    divisor = np.maximum(count, 1)
    mean = (values * members).sum(axis=-1) / divisor
    return Source(count, mean, ((values - mean[..., None]) ** 2 * members).sum(axis=-1) / divisor)


def posterior(sources: Sequence[Source], least_variance: Floats | float) -> Reference:
    """Eq. 6 and 7, for any number of sources.

    One observation has no spread of its own, so it borrows the widest of the others'.
    """
    widest = np.maximum(np.max([source.variance for source in sources], axis=0), least_variance)
    precisions = np.array(
        [s.count / np.where(s.count > 1, np.maximum(s.variance, least_variance), widest) for s in sources]
    )
    counts, means = np.array([s.count for s in sources]), np.array([s.mean for s in sources])
    mean_variance = 1 / np.maximum(precisions.sum(axis=0), 1e-12)
    mean = (precisions * means).sum(axis=0) * mean_variance
    squares = counts * (np.array([s.variance for s in sources]) + (means - mean) ** 2)
    count = counts.sum(axis=0)
    variance = np.maximum(squares.sum(axis=0) / np.maximum(count, 1), least_variance)
    return Reference(mean, variance, mean_variance, count)
