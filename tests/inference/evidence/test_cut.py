import av
import cv2
import numpy as np
import pytest
from hypothesis import given

from inference.errors import InputError
from inference.evidence import cut_evidence
from inference.evidence.crops import crop_around
from inference.evidence.cut import STORYBOARD
from inference.evidence.marks import OTHER_COLOUR, PLACE_COLOUR, SUBJECT_COLOUR, marked
from inference.evidence.tones import tone_curve
from inference.records import Category
from tests.support.events import events, make_event, make_trail

TIMES_S = np.arange(80) / 10
# A 12 px red square crosses the picture and stands from 5 s on.
TRAIL = make_trail(TIMES_S, np.column_stack([100 + 40 * np.minimum(TIMES_S, 5), np.full(80, 200)]), 12)
STOP = make_event(alert_s=6.5, start_s=5.0, box=(294, 194, 12, 12), trails=(TRAIL,))


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    path = tmp_path_factory.mktemp("evidence") / "square.mp4"
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", 10, {"preset": "ultrafast", "crf": "12"}, width=640, height=360)
        for left, top, right, bottom in np.round(TRAIL.boxes).astype(int):
            picture = np.full((360, 640, 3), 110, np.uint8)
            picture[top:bottom, left:right] = (0, 0, 230)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode())
    return path


def decode(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)


def squares(storyboard_jpeg):
    """The red square's left, top, width and height in each panel."""
    panels = [panel for row in np.vsplit(decode(storyboard_jpeg), 2) for panel in np.hsplit(row, 2)]
    return np.array([cv2.boundingRect(cv2.inRange(panel, (0, 0, 170), (90, 90, 255))) for panel in panels])


def test_a_following_crop_keeps_a_small_vehicle_centred_and_enlarged(clip):
    found = squares(cut_evidence(clip, make_event(Category.SPEEDING, 3.0, trails=(TRAIL,))).storyboard_jpeg)
    assert np.abs(found[:, :2] + found[:, 2:] / 2 - (256, 208)).max() <= 4
    assert found[:, 2:].min() >= 2 * 12


def test_a_fixed_crop_shows_the_vehicle_arrive_and_stay(clip):
    context, onset, change, outcome = squares(cut_evidence(clip, STOP).storyboard_jpeg)[:, 0]
    assert context < onset - 30
    assert change == pytest.approx(outcome, abs=1)


def test_a_window_past_the_end_still_gives_four_different_moments(clip):
    keyframes_s = cut_evidence(clip, make_event(Category.COLLISION, 7.8, start_s=7.6, trails=(TRAIL,))).keyframes_s
    assert len(set(keyframes_s)) == 4
    assert keyframes_s[-1] == pytest.approx(7.9)


@given(events(longest_s=10))
def test_any_event_gives_two_pictures_in_whole_tokens_within_the_budget(clip, event):
    evidence = cut_evidence(clip, event)
    sides_px = np.array([decode(jpeg).shape[:2] for jpeg in (evidence.storyboard_jpeg, evidence.comparison_jpeg)])
    assert not (sides_px % 32).any()
    assert (sides_px // 32).prod(axis=1).sum() <= 1200


def test_a_missing_video_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match=r"gone\.mp4"):
        cut_evidence(tmp_path / "gone.mp4", STOP)


@pytest.mark.parametrize("category", [Category.STOPPED_VEHICLE, Category.SWERVE, Category.CONGESTION])
@pytest.mark.parametrize("box", [(0, 0, 12, 12), (1908, 1068, 12, 12), (1300, 400, 600, 600), (0, 200, 1920, 500)])
def test_a_crop_holds_the_whole_subject_and_stays_in_the_frame(category, box):
    event = make_event(category, box=box)
    left, top, right, bottom = crop_around(event, 10.0, STORYBOARD.framing, 1.44, (1920, 1080))
    assert 0 <= left <= box[0] < box[0] + box[2] <= right <= 1920
    assert 0 <= top <= box[1] < box[1] + box[3] <= bottom <= 1080


def test_a_crop_takes_in_a_near_vehicle_but_not_a_distant_one():
    def crop(*others_x_px):
        trails = tuple(make_trail([10.0], (x_px, 500), 60) for x_px in (500, *others_x_px))
        return crop_around(make_event(Category.COLLISION, trails=trails), 10.0, STORYBOARD.framing, 1.44, (1920, 1080))

    assert crop()[2] < 730 < crop(700)[2]
    assert crop(1500) == crop()


def marks_at(event, time_s):
    return marked(np.full((360, 640, 3), 110, np.uint8), (0, 0, 640, 360), event, time_s)


def has(picture, colour):
    return (picture == colour).all(axis=2).any()


def test_marks_never_cover_a_vehicle_even_where_two_overlap():
    picture = marks_at(make_event(Category.COLLISION, trails=(TRAIL, make_trail([5.0], (312, 212), 30))), 5.0)
    assert has(picture, SUBJECT_COLOUR)
    assert has(picture, OTHER_COLOUR)
    assert (picture[194:206, 294:306] == 110).all()
    assert (picture[197:227, 297:327] == 110).all()


@pytest.mark.parametrize(("time_s", "shown"), [(0.5, False), (1.3, True), (3.0, False), (5.0, True), (5.4, False)])
def test_a_moving_vehicle_is_marked_only_near_a_sighting(time_s, shown):
    event = make_event(Category.SWERVE, trails=(make_trail([1.0, 1.6, 5.0], (300, 200), 20),))
    assert has(marks_at(event, time_s), SUBJECT_COLOUR) == shown


def test_marks_keep_clear_of_a_distant_vehicle_whose_box_holds_only_part_of_it():
    picture = marks_at(make_event(box=(296, 198, 8, 4)), 10.0)
    assert has(picture, SUBJECT_COLOUR)
    assert (picture[190:210, 290:310] == 110).all()


def test_a_stop_without_a_trail_marks_the_place_before_and_the_vehicle_after():
    before, after = (marks_at(make_event(start_s=8.0), time_s) for time_s in (4.0, 9.0))
    assert (has(before, PLACE_COLOUR), has(before, SUBJECT_COLOUR), has(after, SUBJECT_COLOUR)) == (True, False, True)


def test_the_tone_curve_lifts_a_shadow_and_leaves_a_clear_picture_alone():
    def curve(darkest, brightest):
        return tone_curve([np.linspace(darkest, brightest, 2700).astype(np.uint8).reshape(30, 30, 3)]).astype(int)

    assert curve(40, 80)[80] - curve(40, 80)[40] > 60
    assert np.abs(curve(0, 255) - np.arange(256)).max() <= 10
