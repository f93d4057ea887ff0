"""What weather, light and the camera itself do to the picture."""

from dataclasses import dataclass
from math import inf

import numpy as np

from inference.detections import Floats
from inference.synthetic.camera import Camera
from inference.synthetic.world import ease

_DUSK_LIGHT = 0.25
_EXPOSURE_SETTLES_S = 0.5


@dataclass(frozen=True, kw_only=True)
class ViewChange:
    """An operator moves the camera at `at_s`, and back at `until_s`. Each move takes `move_s`."""

    at_s: float
    until_s: float = inf
    pan_deg: float = 8.0
    tilt_deg: float = 3.0
    zoom: float = 1.6
    move_s: float = 2.0


@dataclass(frozen=True, kw_only=True)
class Conditions:
    dusk_s: tuple[float, float] | None = None  # Daylight fades to a quarter between these times.
    exposures: tuple[tuple[float, float], ...] = ()  # At each time, the gain is multiplied by the factor.
    shake_px: float = 0.0  # The largest offset of the picture.
    cloud_shadow: float = 0.0  # The share of light that drifting shadows take.
    visibility_m: float = 2500.0  # The distance at which haze leaves 37% of the contrast.
    freezes_s: tuple[tuple[float, float], ...] = ()  # Between these times the last picture repeats.
    view_changes: tuple[ViewChange, ...] = ()
    clock: bool = False
    noise: float = 0.0  # The sensor's standard deviation, in grey levels.

    def shown_s(self, time_s: float) -> float:
        """The moment that the picture at `time_s` shows."""
        return next((start_s for start_s, end_s in self.freezes_s if start_s <= time_s < end_s), time_s)

    def daylight(self, time_s: float) -> float:
        return float(np.interp(time_s, self.dusk_s, (1, _DUSK_LIGHT))) if self.dusk_s else 1.0

    def gain(self, time_s: float) -> float:
        return float(
            np.prod([factor ** ease((time_s - at_s) / _EXPOSURE_SETTLES_S) for at_s, factor in self.exposures])
        )

    def clarity(self, distance_m: Floats | float) -> Floats:
        return np.exp(-distance_m / self.visibility_m)

    def offset_px(self, time_s: float) -> Floats:
        """A pole's sway, with a faster tremor on top."""
        waves = np.sin(2 * np.pi * time_s * np.array([[0.9, 2.3], [1.3, 3.1]]))
        return self.shake_px * waves @ (0.7, 0.3)

    def camera(self, size_px: tuple[int, int], time_s: float) -> Camera:
        pan_deg, tilt_deg, zoom = 0.0, 0.0, 1.0
        for change in self.view_changes:
            share = float(
                ease((time_s - change.at_s) / change.move_s) - ease((time_s - change.until_s) / change.move_s)
            )
            pan_deg, tilt_deg = pan_deg + share * change.pan_deg, tilt_deg + share * change.tilt_deg
            zoom *= change.zoom**share
        return Camera(size_px, pan_deg, tilt_deg, zoom)
