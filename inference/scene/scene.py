"""The views that a camera knows, and which of them it shows now."""

import io
from typing import Self

import numpy as np

from inference.boxes import unit
from inference.detections import Bools, Floats, Image, Ints, Vectors
from inference.records import Flow, Site
from inference.scene.carriageways import Arrow, flows_of
from inference.scene.flow import SAMPLE, Samples, Usual
from inference.scene.ground import GroundPlane
from inference.scene.pictures import likeness
from inference.scene.view import View
from inference.settings import Settings

FORMAT_VERSION = 1
_MOST_VIEWS = 8
_CHECK_SAMPLES = 40
_CHECK_VEHICLES = 3
_KNOWN_VEHICLES, _MATURE_VEHICLES = 12, 150
_GOOD_AGREEMENT = 0.55
_POOR_AGREEMENT = 0.15
_SAME_PICTURE = 0.7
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
        self._known = self._turned = False
        self._last_number = 0

    def begin(self, size_px: tuple[int, int]) -> None:
        """Start an input, whose track ids count from 1 again."""
        self._first_vehicle = self._next_vehicle
        self.views.sort(key=lambda view: view.size_px == size_px)
        if not self.views or self.views[-1].size_px != size_px:
            self._open_new(size_px)
        self._doubt()

    def look(self, picture: Image, turned: bool) -> None:
        """Take in a thumbnail of the view. `turned` says that the camera has just moved."""
        view = self.views[-1]
        if turned or not self.trusted:
            alike = [
                (*likeness(v.picture, picture), v) for v in self.views if v.picture.size and v.size_px == view.size_px
            ]
            best, place, known = max(alike, key=lambda match: match[0], default=(0.0, 0j, view))
            if best > _SAME_PICTURE:
                offset = known.picture_offset + complex(place.real * view.size_px[0], place.imag * view.size_px[1])
                if known is not view or offset != self._offset:
                    self.views.remove(known)
                    self._open(known, offset)
                self._doubt()
                self.trusted, self._turned = True, False
            elif turned:
                # It may be a known view in another light, which traffic can tell. A view with no traffic cannot wait.
                if view.vehicles() < _KNOWN_VEHICLES:
                    self._open_new(view.size_px)
                self._doubt()
                self._turned = True
        if self.trusted:
            self.views[-1].picture, self.views[-1].picture_offset = picture, self._offset

    @property
    def view_number(self) -> int:
        return self.views[-1].number if self.views else 1

    @property
    def vehicles(self) -> int:
        return self.views[-1].vehicles()

    @property
    def reach_px(self) -> float:
        return self.views[-1].field.reach_px

    def arrows(self) -> list[Arrow]:
        return self.views[-1].arrows(self._offset) if self.views else []

    def site(self, point: complex, settings: Settings) -> Site:
        usual = self.usual(np.array([point]), np.zeros(1, complex), np.array([-1]))
        distance = usual.distance[0] if self.trusted and usual.vehicles[0] >= settings.one_way_examples else np.inf
        if distance > settings.shoulder_reach_scales:
            return Site(self.view_number)
        flow = flows_of(unit(usual.velocity), self.views[-1].field.headings)[0]
        in_lane = True if distance < 0.15 else False if distance > settings.lane_reach_scales else None
        return Site(self.view_number, flow if usual.share[0] > settings.one_way_share else None, in_lane)

    @property
    def learned(self) -> bool:
        return self._known and self.trusted

    @property
    def mature(self) -> bool:
        return self.vehicles >= _MATURE_VEHICLES

    @property
    def needs_sizes(self) -> bool:
        return self.views[-1].sizes.few

    @property
    def plane(self) -> GroundPlane:
        return self.views[-1].plane.shifted(self._offset)

    def usual(self, points: Vectors, headings: Vectors, track_ids: Ints) -> Usual:
        return self.views[-1].field.usual(points - self._offset, headings, track_ids + self._first_vehicle)

    def brisk_speed(self, heading: complex, scales_px: tuple[float, float], track_id: int) -> float:
        return self.views[-1].field.brisk_speed(heading, scales_px, track_id + self._first_vehicle)

    def learn_sizes(self, points: Vectors, scales_px: Floats, cars: Bools, track_ids: Ints) -> None:
        if self.trusted:
            view, rows_px, others = self.views[-1], (points - self._offset).imag, ~cars
            if others.any():
                scales_px[others] = view.sizes.as_cars(
                    rows_px[others], scales_px[others], track_ids[others] + self._first_vehicle
                )
            view.add_cars(rows_px, scales_px)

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

    def reverse(self, flow: Flow) -> None:
        """Turn one carriageway's direction round, as for a planned contraflow."""
        view = self.views[-1]
        view.digest()
        named = flows_of(view.field.headings[:-1], view.field.headings)
        view.samples["velocity"][[name is flow for name in named]] *= -1
        view.digest()

    def relearn(self) -> None:
        """Forget how traffic flows in the current view, which keeps its number."""
        self.views[-1].digest()
        self.views[-1].digest(without=self.views[-1].samples["vehicle"])
        self._doubt()

    def to_bytes(self) -> bytes:
        arrays = {"version": np.array(FORMAT_VERSION), "offset": np.array(self._offset)}
        arrays["sizes"] = np.array([view.size_px for view in self.views], np.int64)
        arrays["numbers"] = np.array([*(view.number for view in self.views), self._last_number])
        arrays["picture_offsets"] = np.array([view.picture_offset for view in self.views], complex)
        for index, view in enumerate(self.views):
            arrays[f"picture{index}"] = view.picture
            view.refit()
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
                samples, cars, picture = (arrays[f"{name}{index}"] for name in ("samples", "cars", "picture"))
                scene.views.append(View(int(arrays["numbers"][index]), (width, height), samples, cars, picture))
                scene.views[-1].picture_offset = complex(arrays["picture_offsets"][index])
            scene._last_number = int(arrays["numbers"][-1])
            scene._offset = complex(arrays["offset"])
        scene._next_vehicle = max((int(view.samples["vehicle"].max(initial=0)) for view in scene.views), default=0)
        return scene

    def _doubt(self) -> None:
        self._unchecked = self._unchecked[:0]
        self._known = self.views[-1].vehicles() >= _KNOWN_VEHICLES
        self.trusted = not self._known

    def _open_new(self, size_px: tuple[int, int]) -> None:
        # A pan passes many views. One that saw no traffic makes way, and leaves its number.
        if self.views and not self.views[-1].vehicles():
            number = self.views.pop().number
        else:
            number = self._last_number = self._last_number + 1
        self._open(View.empty(number, size_px))
        self._known = False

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
            elif agreement < (0.8 * _GOOD_AGREEMENT if self._turned else _POOR_AGREEMENT):
                self._open_new(view.size_px)
        self.trusted, self._turned = True, False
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
