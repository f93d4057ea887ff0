"""Pictures of the road: scenery, then road users from far to near, then what light and the camera do."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import cv2
import numpy as np

from inference.detections import Floats, Image, Kind
from inference.synthetic.camera import POSITION_M, Camera
from inference.synthetic.conditions import Conditions
from inference.synthetic.models import PAINTS, model_of
from inference.synthetic.scenery import HAZE, Scenery
from inference.synthetic.world import FAR_M, SIZES_M, Layout

_TO_SUN = np.array((-0.3, -0.25, 0.92))
_SHADOW_ALPHA, _UNDERBODY_ALPHA = 105, 200
_DETAIL_FROM_PX = 16
_FADE_M = 120.0  # Road users fade in at the far end of the road, where they would otherwise pop up.
_SUBPIXEL_BITS = 4
_NOISE_SLACK_PX = 64


class Sighting(NamedTuple):
    """The road users in the picture at one moment, from far to near. `ids` index the road's actors."""

    camera: Camera
    ids: list[int]
    kinds: list[Kind]
    poses: Floats
    boxes: Floats


class Renderer:
    def __init__(self, layout: Layout, conditions: Conditions, size_px: tuple[int, int], label: str, seed: int) -> None:
        random = np.random.default_rng(seed)
        self._conditions, self._size_px, self._label, self._seed = conditions, size_px, label, seed
        self._scenery = Scenery(layout, conditions, random)
        self._backdrop: tuple[Camera, Image] | None = None
        self._paints = random.integers(len(PAINTS), size=997).tolist()
        # Drawing fresh noise would cost more than the rest of a picture, so each takes a window of one field.
        field = random.standard_normal((size_px[1] + _NOISE_SLACK_PX, size_px[0] + _NOISE_SLACK_PX, 1), np.float32)
        self._noise = np.rint(conditions.noise * field).clip(-127, 127).astype(np.int8).repeat(3, axis=2)

    def picture(self, time_s: float, sighting: Sighting) -> Image:
        conditions, camera = self._conditions, sighting.camera
        if self._backdrop is None or self._backdrop[0] != camera:
            self._backdrop = camera, self._scenery.picture(camera)
        daylight = conditions.daylight(time_s)
        image = cast(Image, cv2.convertScaleAbs(self._backdrop[1], alpha=daylight))
        for index, kind, pose, box in zip(*sighting[1:], strict=True):
            self._draw(image, camera, kind, self._paints[index % len(self._paints)], pose, box[2] - box[0], daylight)
        if conditions.cloud_shadow:
            light = 255 * (1 - conditions.cloud_shadow * self._scenery.cloud_cover(camera, time_s))
            shade = cv2.resize(cv2.cvtColor(light.astype(np.uint8), cv2.COLOR_GRAY2BGR), self._size_px)
            cv2.multiply(image, shade, image, 1 / 255)
        if conditions.exposures:
            cv2.convertScaleAbs(image, image, conditions.gain(time_s))
        if conditions.shake_px:
            shift = np.column_stack((np.eye(2), conditions.offset_px(time_s)))
            image = cast(Image, cv2.warpAffine(image, shift, self._size_px, borderMode=cv2.BORDER_REPLICATE))
        if conditions.noise:
            top, left = np.random.default_rng((self._seed, round(time_s * 1000))).integers(_NOISE_SLACK_PX, size=2)
            cv2.add(image, self._noise[top : top + len(image), left : left + image.shape[1]], image, dtype=cv2.CV_8U)
        minutes, seconds = divmod(int(time_s), 60)
        clock = f"{12 + minutes // 60:02}:{minutes % 60:02}:{seconds:02}" if conditions.clock else ""
        _caption(image, [self._label, clock])
        return image

    def _draw(
        self, image: Image, camera: Camera, kind: Kind, paint: int, pose: Floats, width_px: float, daylight: float
    ) -> None:
        stride = round(0.3 * np.sin(4 * (pose[0] + pose[1])), 1) if kind == Kind.PERSON else 0.0
        model = model_of(kind, paint, bool(np.cos(pose[2]) < 0), stride)
        sine, cosine = np.sin(pose[2]), np.cos(pose[2])
        turn = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])
        origin_m = np.array([pose[0], pose[1], 0])
        shown = np.einsum("ij,ij->i", model.normals, turn @ (POSITION_M - origin_m) - model.quads[:, 0]) > 0
        if width_px < _DETAIL_FROM_PX and kind != Kind.PERSON:
            shown &= ~model.details
        quads = camera.project(np.concatenate((_SHADOWS_M[kind], model.quads[shown])) @ turn + origin_m)

        lit = 0.6 + 0.42 * np.maximum(model.normals[shown] @ (turn @ _TO_SUN), 0)
        lamps, clarity = model.lamps[shown], self._conditions.clarity(abs(pose[1]))
        colours = np.zeros((len(quads), 4))
        colours[2:, :3] = model.colours[shown] * (clarity * np.where(lamps, 1, lit * daylight))[:, None]
        colours[2:, :3] += HAZE * (daylight * (1 - clarity))
        colours[:, 3] = 255
        colours[:2, 3] = _SHADOW_ALPHA * clarity, _UNDERBODY_ALPHA * clarity
        _paint(image, quads, colours * min(1, (FAR_M - pose[1]) / _FADE_M), 4 if width_px < 40 else 2)


def _paint(image: Image, quads_px: Floats, colours: Floats, oversampling: int) -> None:
    """Draws premultiplied BGRA quads large and shrinks them, as OpenCV's own smoothing fattens small shapes."""
    points = quads_px.reshape(-1, 2)
    if not np.isfinite(points).all():
        return
    left, top = (max(0, int(value)) for value in points.min(axis=0))
    right, bottom = (max(0, int(value) + 2) for value in points.max(axis=0))
    under = image[top:bottom, left:right]
    if not under.size:
        return
    height, width = under.shape[:2]
    sprite = np.zeros((height * oversampling, width * oversampling, 4), np.uint8)
    fixed = (((quads_px - (left, top)) * oversampling - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    for quad, colour in zip(fixed, colours.tolist(), strict=True):
        cv2.fillConvexPoly(sprite, quad, colour, cv2.LINE_8, _SUBPIXEL_BITS)
    small = cv2.resize(sprite, (width, height), interpolation=cv2.INTER_AREA)
    showing_through = cv2.multiply(under, cv2.cvtColor(255 - small[..., 3], cv2.COLOR_GRAY2BGR), scale=1 / 255)
    under[:] = cv2.add(showing_through, cv2.cvtColor(small, cv2.COLOR_BGRA2BGR))


def _caption(image: Image, parts: Sequence[str]) -> None:
    if text := "  ".join(filter(None, parts)):
        scale = len(image) / 900
        (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
        margin = max(2, height // 2)
        image[: height + 2 * margin, : width + 2 * margin] //= 3
        cv2.putText(image, text, (margin, margin + height), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,) * 3, 1, cv2.LINE_AA)


def _shadows_m(kind: Kind) -> Floats:
    """(2, 4, 3): the sun's shadow, and the darker ground under the body."""
    width, length, height = SIZES_M[kind]
    footprint = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]) * (width / 2, length / 2, 0)
    reach = -_TO_SUN * (1, 1, 0) * height / _TO_SUN[2] / 2
    return np.array([footprint + np.sign(footprint) * (np.abs(reach) + 0.05) + reach, footprint * 0.95])


_SHADOWS_M = {kind: _shadows_m(kind) for kind in SIZES_M}
