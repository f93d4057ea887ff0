"""The empty road as a camera sees it: asphalt, markings, verge, barriers, trees and sky."""

from typing import cast

import cv2
import numpy as np

from inference.detections import Floats, Image, Ints
from inference.synthetic.camera import POSITION_M, Camera
from inference.synthetic.conditions import Conditions
from inference.synthetic.world import LANE_M, MEDIAN_M, SHOULDER_M, Layout

HAZE = np.array((222, 212, 202), np.float32)
_ZENITH = np.array((222, 176, 132), np.float32)
_ASPHALT, _PAINT = np.array(((104, 102, 101), (224, 228, 228)), np.float32)
_GRASS, _STRAW = np.array(((58, 112, 78), (92, 142, 140)), np.float32)
_DASH_M, _DASH_PERIOD_M, _LINE_M = 6.0, 15.0, 0.18
_SUBPIXEL_BITS = 4


class Scenery:
    def __init__(self, layout: Layout, conditions: Conditions, random: np.random.Generator) -> None:
        self._layout, self._conditions = layout, conditions
        self._noise = cv2.GaussianBlur(random.standard_normal((256, 256), np.float32), (0, 0), 1.0) * 3.5
        distances_m = np.sort(25 * 40 ** random.random(260))[::-1]
        offsets_m = layout.edge_m + SHOULDER_M + 7 + random.random(260) * (12 + distances_m * 0.45)
        self._trees_m = np.column_stack((offsets_m * random.choice((-1, 1), 260), distances_m, np.zeros(260)))
        # Each tree's clumps of leaves: across, up, radius and brightness.
        self._clumps = random.uniform((-1.7, 2.2, 0.5, 0.65), (1.7, 5.6, 1.2, 1.15), (260, 26, 4))

    def picture(self, camera: Camera) -> Image:
        x_m, y_m, rise = self._ground(camera, 1)
        picture = self._surface(x_m, y_m)
        picture = _mix(HAZE, picture, self._conditions.clarity(np.hypot(x_m, y_m)))
        picture = _mix(picture, _mix(HAZE, _ZENITH, np.clip(rise * 9, 0, 1)), (rise > 0).astype(np.float32))
        image = np.clip(picture, 0, 255).astype(np.uint8)
        self._draw_trees(image, camera)
        self._draw_barriers(image, camera)
        return image

    def cloud_cover(self, camera: Camera, time_s: float) -> Floats:
        """From 0 to 1 at an eighth of the picture's size, drifting across the ground."""
        x_m, y_m, rise = self._ground(camera, 8)
        cover = np.clip(0.5 + 1.2 * self._texture(x_m + 4 * time_s, y_m + 6 * time_s, 14.0), 0, 1)
        return cover * np.clip(-rise * 60, 0, 1)

    @staticmethod
    def _ground(camera: Camera, step_px: int) -> tuple[Floats, Floats, Floats]:
        x, y, rise = camera.ground(step_px)
        reach = float(POSITION_M[2]) / np.maximum(-rise, 1e-3)
        return x * reach, y * reach, rise

    def _texture(self, x_m: Floats, y_m: Floats, grain_m: float) -> Floats:
        u, v = x_m / grain_m % 256, y_m / grain_m % 256
        return cast(Floats, cv2.remap(self._noise, u, v, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP))

    def _surface(self, x_m: Floats, y_m: Floats) -> Floats:
        # How much ground a pixel covers. Marks are averaged over it, and finer texture fades, so nothing aliases.
        wide_m = np.abs(np.gradient(x_m, axis=1)) + np.abs(np.gradient(x_m, axis=0)) + 1e-4
        long_m = np.abs(np.gradient(y_m, axis=0)) + 1e-4
        out_m, edge_m = np.abs(x_m), self._layout.edge_m

        def band(start_m: float, end_m: float) -> Floats:
            return np.clip((end_m - out_m) / wide_m + 0.5, 0, 1) - np.clip((start_m - out_m) / wide_m + 0.5, 0, 1)

        def grain(size_m: float) -> Floats:
            return self._texture(x_m, y_m, size_m) * np.minimum(1, 2 * size_m / long_m)

        fine, coarse = grain(0.05), grain(0.7)
        verge = _mix(_GRASS, _STRAW, np.clip(0.4 + 0.2 * grain(4.0) + 0.1 * coarse, 0, 1))
        verge *= (1 + 0.12 * fine)[..., None]
        wear = np.cos((out_m - MEDIAN_M / 2) * (4 * np.pi / LANE_M)) * band(MEDIAN_M / 2, edge_m)
        shade = 1 + 0.03 * fine + 0.018 * coarse + 0.035 * wear + 0.1 * band(edge_m, edge_m + SHOULDER_M)
        surface = _mix(verge, shade[..., None] * _ASPHALT, band(0.6, edge_m + SHOULDER_M))

        def painted_m(along_m: Floats) -> Floats:
            return along_m // _DASH_PERIOD_M * _DASH_M + np.minimum(along_m % _DASH_PERIOD_M, _DASH_M)

        dashes = (painted_m(y_m + long_m / 2) - painted_m(y_m - long_m / 2)) / long_m
        for line in range(self._layout.lanes + 1):
            centre_m = MEDIAN_M / 2 + line * LANE_M
            mark = band(centre_m - _LINE_M / 2, centre_m + _LINE_M / 2)
            surface = _mix(surface, _PAINT, mark * dashes if 0 < line < self._layout.lanes else mark)
        return surface

    def _hazed(self, colour: Floats | tuple[int, int, int], distance_m: float) -> list[float]:
        return (HAZE + (np.asarray(colour) - HAZE) * self._conditions.clarity(distance_m)).tolist()

    def _fill(self, image: Image, camera: Camera, points_m: list[tuple[float, float, float]], grey: int) -> None:
        points = camera.project(np.array(points_m))
        if np.isfinite(points).all():
            colour = self._hazed((grey, grey, grey), points_m[0][1])
            cv2.fillConvexPoly(image, _fixed(points), colour, cv2.LINE_AA, _SUBPIXEL_BITS)

    def _draw_barriers(self, image: Image, camera: Camera) -> None:
        rail_m = self._layout.edge_m + SHOULDER_M + 0.4
        for y in range(700, 8, -4):
            for x in (-rail_m, rail_m):
                if y < 200:
                    self._fill(
                        image, camera, [(x - 0.05, y, 0), (x + 0.05, y, 0), (x + 0.05, y, 0.7), (x - 0.05, y, 0.7)], 90
                    )
                self._fill(image, camera, [(x, y, 0.5), (x, y + 4, 0.5), (x, y + 4, 0.75), (x, y, 0.75)], 186)
            for half, z, grey in ((0.35, 0.0, 138), (0.12, 0.8, 178 + y % 8)):
                self._fill(image, camera, [(-half, y, z), (half, y, z), (half, y + 4, z), (-half, y + 4, z)], grey)

    def _draw_trees(self, image: Image, camera: Camera) -> None:
        for (x, y, _), clumps in zip(self._trees_m, self._clumps, strict=True):
            foot, metre_up = camera.project(np.array([(x, y, 0), (x, y, 1)]))
            scale = float(foot[1] - metre_up[1])
            if not abs(foot[0] - camera.size_px[0] / 2) < camera.size_px[0] / 2 + 4 * scale:
                continue
            self._fill(image, camera, [(x - 0.15, y, 0), (x + 0.15, y, 0), (x + 0.1, y, 3), (x - 0.1, y, 3)], 52)
            for across, up, radius, brightness in clumps[np.argsort(clumps[:, 1])]:
                centre = _fixed(foot + scale * np.array((across * (1.3 - abs(up - 3.3) / 3), -up))).tolist()
                colour = self._hazed(np.array((44, 88, 52)) * brightness * (0.6 + up / 9), y)
                cv2.circle(
                    image, centre, int(radius * scale * 2**_SUBPIXEL_BITS), colour, -1, cv2.LINE_AA, _SUBPIXEL_BITS
                )


def _mix(under: Floats, over: Floats, share: Floats) -> Floats:
    return under + (over - under) * share[..., None]


def _fixed(points_px: Floats) -> Ints:
    """OpenCV's drawing takes fixed-point coordinates, with whole numbers at the centres of pixels."""
    return np.rint((points_px - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
