"""Surprise scores for the five motion patterns (sections 4.2.4 and 4.2.5)."""

from enum import IntEnum
from statistics import NormalDist

import numpy as np

from inference.detections import Bools, Floats, Ints
from inference.kinematics.posterior import Reference


class Pattern(IntEnum):
    LATERAL_VELOCITY = 0
    LATERAL_DRIFT = 1
    OVERSPEED = 2
    DECELERATION = 3
    STOP = 4


# d(m): which of u, w and s each pattern reads.
COMPONENTS = np.array([1, 1, 0, 0, 2])
_TWO_SIDED = np.array([True, True, False, False, False])[:, None]


def coefficients(recent: Bools, sustained: Bools, earlier: Bools, later: Bools, intervals_s: Floats) -> Floats:
    """The (5, n, b) vectors a of Eq. 14, from (n, b) masks.

    Sideways motion is read over `recent`, speed over `sustained`, and deceleration from `earlier` to `later`.
    In the paper, the first two are the recent segment and the last two its halves.
    """
    masks = np.array([recent, sustained, earlier, later])
    brief, held, old, new = masks / np.maximum(masks.sum(axis=2, keepdims=True), 1)
    both = earlier.any(axis=1, keepdims=True) & later.any(axis=1, keepdims=True)
    return np.array([brief, recent * intervals_s, held, (old - new) * both, -held])


def project(weights: Floats, states: Floats, reference: Reference) -> Floats:
    """Eq. 10: the (5, n) statistics Y of (3, n, b) states."""
    return (weights * (states - reference.mean[..., None])[COMPONENTS]).sum(axis=-1)


def independent_variance(weights: Floats, reference: Reference) -> Floats:
    """Eq. 11 with the paper's covariance, sigma squared times the identity."""
    return (weights * weights).sum(axis=-1) * reference.variance[COMPONENTS]


def correlated_variance(weights: Floats, reference: Reference, intervals_s: Floats, jitter: Floats) -> Floats:
    """Eq. 11 with the covariance that real tracks have.

    A driver keeps a speed, so averaging does not shrink the spread between drivers. An error of (3, n, b) `jitter`
    in one position enters two successive velocities with opposite signs, so it mostly cancels in their mean.
    """
    shared = weights.sum(axis=-1) ** 2 * (reference.variance + reference.mean_variance)[COMPONENTS]
    pulls = weights * jitter[COMPONENTS] / np.maximum(intervals_s, 1e-9)
    return shared + (np.diff(pulls, axis=-1, prepend=0, append=0) ** 2).sum(axis=-1)


def surprise(statistics: Floats, variances: Floats, alpha: float) -> Floats:
    """Eq. 12: the (5, n) scores B, which reach 1 at the boundary of normal motion."""
    deviations = statistics / np.sqrt(np.maximum(variances, 1e-12))
    two_sided, one_sided = NormalDist().inv_cdf(1 - alpha / 2), NormalDist().inv_cdf(1 - alpha)
    return np.where(_TWO_SIDED, np.abs(deviations) / two_sided, deviations / one_sided)


def strongest(scores: Floats) -> tuple[Floats, Ints]:
    """Eq. 13: each vehicle's score S and its pattern."""
    return scores.max(axis=0), scores.argmax(axis=0)
