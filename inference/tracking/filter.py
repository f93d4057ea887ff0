"""A Kalman filter for boxes that move at constant velocity in the world, seen in perspective.

Variances are in units of the box's own size, so one set of numbers serves a 12 px car and a 600 px truck.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from inference.detections import Floats

Tracks = NDArray[Any]

FILTER_FIELDS = [
    ("box", float, 4),  # Centre x, centre y, width, height.
    ("velocity", float, 2),
    ("growth", float),  # The rate of change of log size, which is the inverse of the time to reach the camera.
    ("position_variance", float),
    ("covariance", float),
    ("velocity_variance", float),
]
_MAX_GROWTH_PER_S = 2.5
# Box sizes are noisier than box centres.
_GROWTH_GAIN = 0.4


def predict(tracks: Tracks, elapsed_s: float, agility: float) -> None:
    """Move every track on. `agility` is the spread of velocity gained in a second, for a box at rest."""
    box, velocity, growth = tracks["box"], tracks["velocity"], tracks["growth"]
    zoom = 1 / np.maximum(1 - growth * elapsed_s, 0.6)
    column = zoom[:, None]
    box[:, :2] += velocity * column * elapsed_s
    box[:, 2:] *= column
    velocity *= column * column
    growth *= zoom
    np.minimum(growth, _MAX_GROWTH_PER_S, out=growth)

    relative = velocity / box[:, 2:]
    spread = tracks["velocity_variance"]
    # Timestamps jitter, which moves a fast box far along its path.
    squared_speed = np.vecdot(relative, relative)
    tracks["position_variance"] += elapsed_s * (2 * tracks["covariance"] + elapsed_s * (spread + 0.1 * squared_speed))
    tracks["covariance"] += elapsed_s * spread
    spread += elapsed_s * (agility * agility + 0.5 * squared_speed)


def correct(tracks: Tracks, measured: Floats, noise: Floats) -> None:
    """Fold in one centred box for each track. `noise` is its variance; an infinite one leaves the track as it is."""
    box, position, covariance = tracks["box"], tracks["position_variance"], tracks["covariance"]
    total = position + noise
    gain, rate_gain = position / total, covariance / total
    innovation = measured - box
    tracks["velocity"] += rate_gain[:, None] * innovation[:, :2]
    ratio = measured[:, 2:] / box[:, 2:]
    tracks["growth"] += (0.5 * _GROWTH_GAIN) * rate_gain * np.log(ratio[:, 0] * ratio[:, 1])
    np.maximum(tracks["growth"], -_MAX_GROWTH_PER_S, out=tracks["growth"])
    box += gain[:, None] * innovation
    tracks["velocity_variance"] -= rate_gain * covariance
    kept = 1 - gain
    position *= kept
    covariance *= kept


def mismatch(tracks: Tracks, measured: Floats, noise: Floats) -> Floats:
    """(n, m) squared Mahalanobis distances of position and size, from each track to each centred box."""
    box = tracks["box"][:, None]
    sides = np.sqrt(box[..., 2:] * measured[:, 2:])
    offsets = (measured[:, :2] - box[..., :2]) / sides
    resized = np.log(measured[:, 2:] / box[..., 2:])
    spread = tracks["position_variance"][:, None] + noise
    return np.vecdot(offsets, offsets) / spread + np.vecdot(resized, resized) / (0.04 + noise)
