"""A view's two directions of travel, for naming carriageways and for drawing what was learned."""

from dataclasses import dataclass

import numpy as np

from inference.detections import Vectors
from inference.records import Flow


@dataclass(frozen=True, slots=True)
class Arrow:
    """The usual motion at one place in the picture, where a car is `scale_px` large."""

    x_px: float
    y_px: float
    dx_px_s: float
    dy_px_s: float
    scale_px: float
    flow: Flow | None


def flows_of(headings: Vectors, all_headings: Vectors) -> list[Flow | None]:
    """Names each heading on the ground by the road's main axis. One that crosses the axis has no name."""
    axis = np.sqrt((all_headings**2).sum() + 1e-9 + 0j)
    axis /= abs(axis)
    lengthways = abs(axis.imag) > 0.5
    if lengthways and axis.imag < 0:
        axis = -axis
    forwards, backwards = (Flow.TOWARDS, Flow.AWAY) if lengthways else (Flow.RIGHTWARDS, Flow.LEFTWARDS)
    return [
        forwards if along > 0.5 else backwards if along < -0.5 else None for along in (headings * axis.conjugate()).real
    ]
