"""Lifting a vehicle out of shadow or haze. One curve serves all panels of a picture, so they stay comparable."""

from collections.abc import Sequence

import cv2
import numpy as np

from inference.detections import Image

# Beyond these, compression noise shows more than the vehicle does.
LARGEST_GAIN = 1.8
LOWEST_GAMMA = 0.7
MIDDLE_GREY = 0.42
HEADROOM = 0.05  # A small vehicle may be darker or brighter than nearly all of its crop.


def tone_curve(crops: Sequence[Image]) -> Image:
    """A 256-entry table that spreads the crops' grey levels and lifts dark ones. It barely changes a clear picture."""
    greys = np.concatenate([cv2.cvtColor(crop[::3, ::3], cv2.COLOR_BGR2GRAY).ravel() for crop in crops])
    darkest, median, brightest = np.percentile(greys, (0.5, 50, 99.5)) / 255
    span = max(brightest - darkest, 1 / LARGEST_GAIN)
    black = np.clip(darkest - HEADROOM, 0, 1 - span)
    white = min(max(black + span, brightest + HEADROOM), 1)
    gamma = np.log(MIDDLE_GREY) / np.log(np.clip((median - black) / (white - black), 0.01, MIDDLE_GREY))
    levels = np.clip((np.linspace(0, 1, 256) - black) / (white - black), 0, 1) ** max(gamma, LOWEST_GAMMA)
    return np.round(255 * levels).astype(np.uint8)
