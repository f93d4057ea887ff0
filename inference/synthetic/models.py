"""Road users as stacks of tapering blocks with painted-on details, facing +y, listed in the order to draw them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from inference.detections import Bools, Floats, Kind

Colour = tuple[int, int, int]
PAINTS: tuple[Colour, ...] = (
    (232, 232, 230),
    (188, 184, 180),
    (52, 48, 46),
    (44, 42, 172),
    (225, 228, 228),
    (140, 82, 40),
    (128, 122, 118),
    (70, 48, 38),
    (170, 190, 200),
)
_TYRE, _TRIM, _GLASS, _SKY_IN_GLASS = (20, 20, 20), (38, 36, 36), (46, 40, 34), (84, 72, 60)
_PLATE, _CARGO, _SEAM, _SKIN = (215, 222, 222), (222, 224, 224), (150, 150, 150), (130, 160, 210)
_HEADLAMP, _TAIL_LAMP = (235, 245, 250), (30, 28, 200)
_REAR, _RIGHT, _FRONT, _LEFT, _TOP = range(5)


@dataclass(frozen=True, slots=True, eq=False)
class Model:
    """`quads` is (n, 4, 3), anticlockwise seen from outside. Lamps keep their colour in any light."""

    quads: Floats
    normals: Floats
    colours: Floats
    lamps: Bools
    details: Bools


class _Builder:
    def __init__(self) -> None:
        self._faces: list[tuple[Floats, Colour, bool]] = []
        self._last: list[Floats] = []

    def block(
        self, colour: Colour, *levels: tuple[float, float, float, float], x: float = 0, fine: bool = False
    ) -> None:
        """Two levels, the lower first, each as height, half-width, rear and front."""
        low, high = (
            np.array([(x - half, rear, z), (x + half, rear, z), (x + half, front, z), (x - half, front, z)])
            for z, half, rear, front in levels
        )
        self._last = [np.array([low[i], low[(i + 1) % 4], high[(i + 1) % 4], high[i]]) for i in range(4)] + [high]
        self._faces += [(quad, colour, fine) for quad in self._last]

    def mark(
        self, face: int, colour: Colour, u: tuple[float, float], v: tuple[float, float], pair: bool = False
    ) -> None:
        """A patch on the last block, in shares of the face's width and height, and its mirror image if `pair`."""
        a, b, c, d = self._last[face]
        for u0, u1 in (u, (1 - u[1], 1 - u[0])) if pair else (u,):
            corners = ((u0, v[0]), (u1, v[0]), (u1, v[1]), (u0, v[1]))
            quad = np.array([(1 - t) * (a + s * (b - a)) + t * (d + s * (c - d)) for s, t in corners])
            self._faces.append((quad, colour, colour not in (_GLASS, _TAIL_LAMP, _HEADLAMP)))

    def wheels(self, axles: tuple[float, ...], half_track: float, radius: float) -> None:
        for y in axles:
            for x in (-half_track, half_track):
                self.block(
                    _TYRE, (0, 0.14, y - radius / 2, y + radius / 2), (radius, 0.14, y - radius, y + radius), x=x
                )

    def model(self) -> Model:
        quads, colours, details = (np.array(column) for column in zip(*self._faces, strict=True))
        normals = np.cross(quads[:, 2] - quads[:, 0], quads[:, 3] - quads[:, 1])
        lamps = np.array([colour in (_HEADLAMP, _TAIL_LAMP) for _, colour, _ in self._faces])
        return Model(quads, normals / np.linalg.norm(normals, axis=1, keepdims=True), colours * 1.0, lamps, details)


@cache
def model_of(kind: Kind, paint: int, facing_camera: bool, stride: float = 0.0) -> Model:
    """`paint` indexes `PAINTS`. `stride` is how far forward a walker's left foot is, in metres."""
    builder = _Builder()
    if kind == Kind.PERSON:
        _person(builder, stride)
    elif kind == Kind.CAR:
        _car(builder, PAINTS[paint], hatchback=paint % 2 == 0)
    else:
        builder.wheels((-3.2, -2.1, 3.2), 1.07, 0.52)
        for part in (_cargo, _cab) if facing_camera else (_cab, _cargo):
            part(builder, PAINTS[paint])
    return builder.model()


def _car(car: _Builder, paint: Colour, hatchback: bool) -> None:
    sill, bumper, waist = (0.24, 0.82, -2.1, 2.1), (0.42, 0.89, -2.24, 2.24), (0.8, 0.89, -2.2, 2.12)
    belt = (0.98, 0.8, -2.05, 1.15)
    car.wheels((-1.35, 1.35), 0.76, 0.33)
    car.block(_TRIM, sill, bumper)
    car.block(paint, bumper, waist)
    car.mark(_REAR, _TAIL_LAMP, (0.01, 0.24), (0.6, 1), pair=True)
    car.mark(_REAR, _PLATE, (0.37, 0.63), (0.3, 0.65))
    car.mark(_FRONT, _TRIM, (0.27, 0.73), (0.25, 0.9))
    car.mark(_FRONT, _HEADLAMP, (0.03, 0.23), (0.6, 0.98), pair=True)
    car.mark(_FRONT, _PLATE, (0.38, 0.62), (0, 0.28))
    for side in (_LEFT, _RIGHT):
        car.mark(side, _TYRE, (0.12, 0.28), (-0.7, 0.55), pair=True)
        car.mark(side, _SEAM, (0.165, 0.235), (-0.6, 0.15), pair=True)
    car.block(paint, waist, belt)
    for x in (-0.95, 0.95):
        car.block(_TRIM, (0.95, 0.1, 0.7, 0.85), (1.08, 0.1, 0.7, 0.82), x=x, fine=True)
    eaves = (1.39, 0.62, -1.5 if hatchback else -0.95, 0.35)
    car.block(paint, (0.98, 0.79, -2.0 if hatchback else -1.6, 1.12), eaves)
    for end in (_REAR, _FRONT):
        car.mark(end, _GLASS, (0.05, 0.95), (0.08, 0.97))
        car.mark(end, _SKY_IN_GLASS, (0.08, 0.92), (0.62, 0.94))
    for side in (_LEFT, _RIGHT):
        car.mark(side, _GLASS, (0.07, 0.485), (0.08, 0.92), pair=True)
    car.block(paint, eaves, (1.45, 0.5, eaves[2] + 0.25, 0.1))


def _cab(truck: _Builder, paint: Colour) -> None:
    floor, dash = (0.85, 1.17, 2.5, 4.5), (1.75, 1.17, 2.5, 4.48)
    truck.block(_TRIM, (0.4, 1.15, 3.8, 4.5), (0.85, 1.17, 3.8, 4.5))
    truck.mark(_FRONT, _HEADLAMP, (0.03, 0.2), (0.45, 0.9), pair=True)
    truck.mark(_FRONT, _PLATE, (0.4, 0.6), (0.15, 0.5))
    truck.block(paint, floor, dash)
    for height in (0.1, 0.35, 0.6):
        truck.mark(_FRONT, _TRIM, (0.2, 0.8), (height, height + 0.18))
    truck.block(paint, dash, (2.75, 1.08, 2.5, 4.25))
    truck.mark(_FRONT, _GLASS, (0.05, 0.95), (0.04, 0.82))
    truck.mark(_FRONT, _SKY_IN_GLASS, (0.07, 0.93), (0.55, 0.8))
    truck.mark(_RIGHT, _GLASS, (0.4, 0.93), (0.04, 0.78))
    truck.mark(_LEFT, _GLASS, (0.07, 0.6), (0.04, 0.78))
    for x in (-1.32, 1.32):
        truck.block(_TRIM, (1.85, 0.09, 4.15, 4.3), (2.35, 0.09, 4.15, 4.3), x=x, fine=True)


def _cargo(truck: _Builder, paint: Colour) -> None:
    truck.block(_TRIM, (0.55, 1.15, -4.45, 2.4), (1.05, 1.15, -4.45, 2.4))
    truck.mark(_REAR, _TAIL_LAMP, (0.02, 0.2), (0.3, 0.75), pair=True)
    truck.mark(_REAR, _PLATE, (0.4, 0.6), (0.25, 0.65))
    truck.block(_CARGO, (1.05, 1.22, -4.5, 2.35), (3.4, 1.22, -4.5, 2.35))
    truck.mark(_REAR, _TRIM, (0.494, 0.506), (0.02, 0.98))
    for across in (0.02, 0.25, 0.4):
        truck.mark(_REAR, _SEAM, (across, across + 0.02), (0.02, 0.98), pair=True)
    for side in (_LEFT, _RIGHT):
        truck.mark(side, paint, (0.05, 0.95), (0.3, 0.6))
    for along in (0.2, 0.4, 0.6, 0.8):
        truck.mark(_TOP, (196, 198, 198), (0, 1), (along, along + 0.02))


def _person(person: _Builder, stride: float) -> None:
    jacket, trousers = (40, 70, 190), (70, 48, 36)
    for side in (-1, 1):
        foot = -side * stride
        person.block(trousers, (0, 0.06, foot - 0.08, foot + 0.1), (0.9, 0.09, -0.1, 0.1), x=0.11 * side)
        hand = side * stride / 2
        person.block(
            _SKIN, (0.74, 0.035, hand - 0.04, hand + 0.04), (0.86, 0.04, hand - 0.04, hand + 0.04), x=0.28 * side
        )
        person.block(jacket, (0.86, 0.04, hand - 0.05, hand + 0.05), (1.42, 0.055, -0.06, 0.06), x=0.26 * side)
    person.block(jacket, (0.88, 0.18, -0.12, 0.12), (1.46, 0.21, -0.11, 0.11))
    person.block(_SKIN, (1.48, 0.06, -0.06, 0.08), (1.65, 0.09, -0.1, 0.1))
    person.block(_TRIM, (1.64, 0.095, -0.11, 0.1), (1.75, 0.06, -0.07, 0.06))
