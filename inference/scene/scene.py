"""The views that a camera knows, and which of them it shows now."""

import io
from typing import Self

import numpy as np

from inference.detections import Bools, Floats, Ints, Vectors
from inference.scene.flow import SAMPLE, Samples, Usual
from inference.scene.ground import GroundPlane
from inference.scene.view import View

FORMAT_VERSION = 1
_MOST_VIEWS = 8
_CHECK_SAMPLES = 40
_CHECK_VEHICLES = 3
_KNOWN_VEHICLES = 12
_ENOUGH_CARS = 60
_GOOD_AGREEMENT = 0.55
_POOR_AGREEMENT = 0.15
_GRID = (np.arange(-2, 3)[:, None] + 1j * np.arange(-2, 3)).ravel()


class Scene:
    """Learns in place. New traffic is held against the current view before it is added to it.

    `trusted` is False from a cut or a camera move until traffic has shown which view this is, and where it lies.
    """

    def __init__(self) -> None:
        self.views: list[View] = []  # The current one is last.
        self.trusted = True
        self.moves = 0  # How often the camera was found to have moved.
        self._offset = 0j
        self._unchecked = np.zeros(0, SAMPLE)
        self._first_vehicle = self._next_vehicle = 0
        self._known = False

    def begin(self, size_px: tuple[int, int]) -> None:
        """Start an input, whose track ids count from 1 again."""
        self._first_vehicle = self._next_vehicle
        self.views.sort(key=lambda view: view.size_px == size_px)
        if not self.views or self.views[-1].size_px != size_px:
            self._open(View.empty(size_px))
        self.doubt()

    def doubt(self) -> None:
        """The camera may look elsewhere now."""
        self._unchecked = self._unchecked[:0]
        self._known = self.views[-1].vehicles() >= _KNOWN_VEHICLES
        self.trusted = not self._known

    @property
    def learned(self) -> bool:
        return self._known and self.trusted

    @property
    def needs_sizes(self) -> bool:
        return len(self.views[-1].sizes.cars) < _ENOUGH_CARS

    @property
    def plane(self) -> GroundPlane:
        return self.views[-1].plane.shifted(self._offset)

    def usual(self, points: Vectors, headings: Vectors, track_ids: Ints) -> Usual:
        return self.views[-1].field.usual(points - self._offset, headings, track_ids + self._first_vehicle)

    def brisk_speed(self, heading: complex, scale_px: float, track_id: int) -> float:
        return self.views[-1].field.brisk_speed(heading, scale_px, track_id + self._first_vehicle)

    def learn_sizes(self, points: Vectors, scales_px: Floats) -> None:
        if self.trusted:
            self.views[-1].add_cars((points - self._offset).imag, scales_px)

    def learn_flow(self, points: Vectors, velocities: Vectors, scales_px: Floats, cars: Bools, track_ids: Ints) -> None:
        """Remember where vehicles drove, with their velocities in pixels a second."""
        samples = np.empty(len(points), SAMPLE)
        samples["point"], samples["velocity"] = points, velocities
        samples["scale"], samples["vehicle"] = np.where(cars, scales_px, np.nan), track_ids + self._first_vehicle
        self._next_vehicle = max(self._next_vehicle, int(samples["vehicle"].max()))
        if self._known:
            self._unchecked = np.concatenate([self._unchecked, samples])
            if len(self._unchecked) >= _CHECK_SAMPLES and len(set(self._unchecked["vehicle"])) >= _CHECK_VEHICLES:
                self._check()
        else:
            self._store(samples)
            self._known = self.views[-1].vehicles() >= _KNOWN_VEHICLES

    def forget(self, track_ids: Ints) -> None:
        """Vehicles in an incident are no example of what is usual."""
        vehicles = track_ids + self._first_vehicle
        self._unchecked = self._unchecked[~np.isin(self._unchecked["vehicle"], vehicles)]
        self.views[-1].digest(without=vehicles)

    def to_bytes(self) -> bytes:
        arrays = {"version": np.array(FORMAT_VERSION), "offset": np.array(self._offset)}
        arrays["sizes"] = np.array([view.size_px for view in self.views], np.int64)
        for index, view in enumerate(self.views):
            view.digest()
            arrays[f"samples{index}"], arrays[f"cars{index}"] = view.samples, view.sizes.cars
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        scene = cls()
        with np.load(io.BytesIO(data)) as arrays:
            if arrays["version"] != FORMAT_VERSION:
                raise ValueError(f"The scene has format {arrays['version']}; this VIBES reads {FORMAT_VERSION}.")
            for index, (width, height) in enumerate(arrays["sizes"].tolist()):
                scene.views.append(View((width, height), arrays[f"samples{index}"], arrays[f"cars{index}"]))
            scene._offset = complex(arrays["offset"])
        scene._next_vehicle = max((int(view.samples["vehicle"].max(initial=0)) for view in scene.views), default=0)
        return scene

    def _store(self, samples: Samples) -> None:
        samples["point"] -= self._offset
        self.views[-1].add(samples)

    def _check(self) -> None:
        samples, view = self._unchecked, self.views[-1]
        probe = samples[:: len(samples) // _CHECK_SAMPLES]
        self._unchecked = samples[:0]
        agreement = view.agreement(probe, np.array([self._offset]))[0]
        if agreement < _GOOD_AGREEMENT or not self.trusted:
            fits = [(*_align(other, probe), other) for other in self.views if other.size_px == view.size_px]
            best, offset, other = max(fits, key=lambda fit: fit[0])
            if best > max(0.8 * _GOOD_AGREEMENT, agreement + 0.05):
                self.views.remove(other)
                self._open(other, offset)
            elif agreement < _POOR_AGREEMENT:
                self._open(View.empty(view.size_px))
                self._known = False
        self.trusted = True
        self._store(samples)

    def _open(self, view: View, offset: complex = 0j) -> None:
        self.views = [*self.views[1 - _MOST_VIEWS :], view]
        self._offset = offset
        self.moves += 1


def _align(view: View, samples: Samples) -> tuple[float, complex]:
    """The best agreement, and its offset, searched coarse to fine over a sixth of the picture's height."""
    best, offset = 0.0, 0j
    for step in view.size_px[1] * np.array([0.06, 0.02, 0.007]):
        offsets = offset + step * _GRID
        agreements = view.agreement(samples, offsets)
        best, offset = float(agreements.max()), complex(offsets[agreements.argmax()])
    return best, offset
