"""One direction in which a camera has looked: its ground plane and its memory of traffic."""

from typing import Self

import numpy as np

from inference.boxes import unit
from inference.detections import Floats, Image, Ints, Vectors
from inference.scene.carriageways import Arrow, flows_of
from inference.scene.flow import SAMPLE, FlowField, Samples
from inference.scene.ground import CarSizes, GroundPlane

_SAMPLES_A_PLACE = 20
_MOST_SAMPLES = 12_000
_REMEMBERED_VEHICLES = 2_000


class View:
    """`samples` are oldest first. `picture` may be empty; it was taken with the camera `picture_offset` off."""

    def __init__(self, number: int, size_px: tuple[int, int], samples: Samples, cars: Vectors, picture: Image) -> None:
        self.number, self.picture = number, picture
        self.picture_offset = 0j
        self.size_px, self.samples, self.sizes = size_px, samples, CarSizes(size_px, cars)
        self._new_samples: list[Samples] = []
        self._new_count = 0
        self.field = FlowField(samples, self.plane)

    @classmethod
    def empty(cls, number: int, size_px: tuple[int, int]) -> Self:
        return cls(number, size_px, np.zeros(0, SAMPLE), np.zeros(0, complex), np.zeros((0, 0), np.uint8))

    @property
    def plane(self) -> GroundPlane:
        return self.sizes.plane

    def vehicles(self) -> int:
        return self.field.vehicle_count

    def add_cars(self, rows_px: Floats, scales_px: Floats) -> None:
        if self.sizes.add(rows_px, scales_px):
            self.digest()

    def refit(self) -> None:
        """Bring everything up to date, as it is after loading."""
        self.sizes = CarSizes(self.size_px, self.sizes.cars)
        self.digest()

    def add(self, samples: Samples) -> None:
        """Indexing is put off until the new samples would change something."""
        self._new_samples.append(samples)
        self._new_count += len(samples)
        if self._new_count > 0.05 * len(self.samples):
            self.digest()

    def digest(self, without: Ints | None = None) -> None:
        """Index what was added. Each place keeps its newest samples, so a busy lane cannot crowd out a quiet one."""
        samples = np.concatenate([self.samples, *self._new_samples])
        self._new_samples, self._new_count = [], 0
        if without is not None:
            samples = samples[~np.isin(samples["vehicle"], without)]
        if len(samples):
            samples = samples[samples["vehicle"] > samples["vehicle"].max() - _REMEMBERED_VEHICLES]
            samples = samples[self._newer_at_place(samples["point"]) < _SAMPLES_A_PLACE][-_MOST_SAMPLES:]
        self.samples = samples
        self.field = FlowField(samples, self.plane)

    def agreement(self, samples: Samples, offsets: Vectors) -> Floats:
        """For each offset of the picture, how well the samples lie on known traffic: 1 perfectly, 0 not at all."""
        points = (samples["point"] - offsets[:, None]).ravel()
        velocities = self.plane.rectify(points, np.tile(samples["velocity"], len(offsets)))
        usual = self.field.usual(points, unit(velocities), np.tile(samples["vehicle"], len(offsets)))
        turned = np.angle(velocities * usual.velocity.conj())
        resized = np.log(np.tile(samples["scale"], len(offsets)) / self.plane.scale_px(points))
        paced = np.log((np.abs(velocities) + 1) / (np.abs(usual.velocity) + 1))
        errors = np.stack(
            [usual.distance / 0.7, turned / 0.2, np.nan_to_num(resized) / 0.18, np.clip(paced / 0.4, -1, 1)]
        )
        fits = np.exp(-0.5 * (errors**2).sum(axis=0))
        return fits.reshape(len(offsets), -1).mean(axis=1)

    def arrows(self, offset: complex) -> list[Arrow]:
        """The newest sample at each place that several vehicles passed."""
        ranks = self._newer_at_place(self.samples["point"])
        points = self.samples["point"][ranks == 2]
        usual = self.field.usual(points, np.zeros(len(points), complex), np.full(len(points), -1))
        velocities, scales_px = self.plane.project(points, usual.velocity), self.plane.scale_px(points)
        flows = flows_of(unit(usual.velocity), self.field.headings)
        return [
            Arrow(point.real, point.imag, velocity.real, velocity.imag, scale_px, flow)
            for point, velocity, scale_px, flow in zip(
                (points + offset).tolist(), velocities.tolist(), scales_px.tolist(), flows, strict=True
            )
        ]

    def _newer_at_place(self, points: Vectors) -> Ints:
        """For each sample, how many later ones share its cell, which is one car wide and high."""
        scales = self.plane.scale_px(points)
        columns = np.floor((points.real - self.plane.centre_px) / scales)
        cells = (np.floor(np.log(scales) / self.plane.slope) * 10_000 + columns)[::-1]
        order = np.argsort(cells, kind="stable")
        ranks = np.empty(len(cells), np.int64)
        ranks[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
        return ranks[::-1]
