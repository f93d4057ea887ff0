import pytest

from inference.analysis import analyse_detections
from inference.synthetic import Road, Stop

ROAD = Road(duration_s=32, size_px=(640, 360), incidents=[Stop(at_s=22, distance_m=45)])


@pytest.fixture(scope="session")
def recordings(tmp_path_factory):
    """stop.txt and stop.mp4 show a car stopping at 22 s. quiet.txt is a minute of light traffic."""
    folder = tmp_path_factory.mktemp("recordings")
    ROAD.write_detections(folder / "stop.txt")
    ROAD.write_video(folder / "stop.mp4")
    Road(duration_s=60, size_px=ROAD.size_px, flow_per_lane_hour=300).write_detections(folder / "quiet.txt")
    return folder


@pytest.fixture(scope="session")
def stop_box():
    return ROAD.truth[0].trails[0].boxes[-1]


@pytest.fixture
def here(recordings, tmp_path, monkeypatch):
    """A working folder that holds the recordings."""
    for path in recordings.iterdir():
        (tmp_path / path.name).symlink_to(path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    return tmp_path


@pytest.fixture
def without_detector(recordings, monkeypatch):
    """The road's own detections stand in for the neural network; tracking and all that follows are real."""

    def replay(path, detector, settings, scene):
        return analyse_detections(recordings / "stop.txt", ROAD.fps, ROAD.size_px, settings, scene)

    monkeypatch.setattr("inference.detectors.load_detector", lambda *given: object())
    monkeypatch.setattr("vibes_site.commandline.runner.analyse_video", replay)
