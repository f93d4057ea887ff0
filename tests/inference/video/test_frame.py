from fractions import Fraction

import av
import numpy as np
import pytest

from inference.video import Video, frames_at
from inference.video.frame import FrameMaker, Geometry
from tests.support.videos import write_video

COLOURS = np.array([[(200, 40, 30), (30, 190, 60)], [(20, 40, 210), (230, 230, 230)]], np.uint8)


def quarters(number, size_px):
    return COLOURS.repeat(size_px[1] // 2, axis=0).repeat(size_px[0] // 2, axis=1)


def colours_of(image):
    height, width = image.shape[:2]
    return image[height // 4 :: height // 2, width // 4 :: width // 2].astype(int)


@pytest.mark.parametrize("colorspace", ["ITU601", "ITU709"])
@pytest.mark.parametrize("colour_range", ["MPEG", "JPEG"])
@pytest.mark.parametrize("pixels", ["yuv420p", "yuv444p", "nv12", "yuv420p10le"])
def test_colours_survive_each_way_of_storing_them(colorspace, colour_range, pixels):
    picture = av.VideoFrame.from_ndarray(quarters(0, (100, 60)), "bgr24")
    stored = picture.reformat(format=pixels, dst_colorspace=colorspace, dst_color_range=colour_range)
    frame = FrameMaker(Geometry(100, 60, 0)).make(stored, 0, False)
    assert colours_of(frame.bgr()) == pytest.approx(COLOURS, abs=4)


def test_a_region_is_cut_and_resized(tmp_path):
    (frame,) = frames_at(write_video(tmp_path / "clip.mp4", 2, draw=quarters), [0])
    for size_px in ((256, 128), (12, 8)):
        image = frame.bgr((59, 27, 101, 69), size_px)
        assert image.shape[1::-1] == size_px
        assert colours_of(image) == pytest.approx(COLOURS, abs=6)
    with pytest.raises(ValueError, match="not inside the 160x96 picture"):
        frame.bgr((100, 0, 161, 50))


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_rotated_recording_is_turned_upright(tmp_path, turns):
    path = write_video(tmp_path / "a.mp4", 2, draw=quarters, prepare=lambda s: s.set_display_rotation(90 * turns))
    with Video(path) as video:
        assert (video.width_px, video.height_px) == ((96, 160) if turns % 2 else (160, 96))
        assert colours_of(next(video.frames()).bgr()) == pytest.approx(np.rot90(COLOURS, turns), abs=6)


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    (frame,) = frames_at(write_video(tmp_path / "clip.mp4", 2, prepare=widen), [0])
    assert frame.luma.shape == (96, 240)
