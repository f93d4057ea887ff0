"""One direction in which a camera has looked: its ground plane and its memory of traffic."""

from typing import Self

import numpy as np

from inference.boxes import unit
from inference.detections import Floats, Ints, Vectors
from inference.scene.flow import SAMPLE, FlowField, Samples
from inference.scene.ground import GroundPlane

_SAMPLES_A_PLACE = 20
_MOST_SAMPLES = 12_000
_REMEMBERED_VEHICLES = 2_000
_MOST_CARS = 1_500


class View:
    """`cars` holds ground row + i * scale for cars seen, moving or not. Both memories are oldest first."""

    def __init__(self, size_px: tuple[int, int], samples: Samples, cars: Vectors) -> None:
        self.size_px, self.samples, self.cars = size_px, samples, cars
        self._new_samples: list[Samples] = []
        self._new_count = self._cars_since_fit = 0
        self.plane = GroundPlane.fit(cars.real, cars.imag, size_px)
        self.field = FlowField(samples, self.plane)

    @classmethod
    def empty(cls, size_px: tuple[int, int]) -> Self:
        return cls(size_px, np.zeros(0, SAMPLE), np.zeros(0, complex))

    def vehicles(self) -> int:
        return len(np.unique(self.samples["vehicle"]))

    def add_cars(self, rows_px: Floats, scales_px: Floats) -> None:
        self.cars = np.concatenate([self.cars, rows_px + 1j * scales_px])[-_MOST_CARS:]
        self._cars_since_fit += len(rows_px)
        if self._cars_since_fit > 0.3 * len(self.cars):
            self._cars_since_fit = 0
            self.plane = GroundPlane.fit(self.cars.real, self.cars.imag, self.size_px)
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
        errors = np.stack([usual.distance / 0.7, turned / 0.2, np.nan_to_num(resized) / 0.18, np.clip(paced / 0.4, -1, 1)])
        fits = np.exp(-0.5 * (errors**2).sum(axis=0))
        return fits.reshape(len(offsets), -1).mean(axis=1)

    def _newer_at_place(self, points: Vectors) -> Ints:
        """For each sample, how many later ones share its cell, which is one car wide and high."""
        scales = self.plane.scale_px(points)
        columns = np.floor((points.real - self.plane.centre_px) / scales)
        cells = (np.floor(np.log(scales) / self.plane.slope) * 10_000 + columns)[::-1]
        order = np.argsort(cells, kind="stable")
        ranks = np.empty(len(cells), np.int64)
        ranks[order] = np.arange(len(cells)) - np.searchsorted(cells[order], cells[order])
        return ranks[::-1]
