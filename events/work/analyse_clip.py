"""Run the engine over a clip, and store what it reports as it goes."""

import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

from django.db.models import F
from django.db.models.functions import Now

from cameras import trails
from cameras.models import Clip, Track
from events.clips import fail_clip
from events.retention import precious
from events.services import record_event, remove_events
from events.storage import local_path
from events.work.detector import configured_detector
from inference.analysis import analyse_video
from inference.detectors import Detector
from inference.errors import DetectorUnavailableError, InputError
from inference.records import Event, Progress, Report, Summary, Trail
from inference.scene import Scene
from inference.settings import Settings
from inference.video import Video
from inference.video.problems import ended_early
from jobs.errors import PermanentError
from jobs.leases import Lease

# The first load may download and export the model.
DETECTOR_LOAD_LIMIT = timedelta(minutes=30)
FETCH_LIMIT = timedelta(hours=2)
WRITE_INTERVAL_S = 0.5

give_up = fail_clip


def run(lease: Lease) -> None:
    clip = Clip.objects.get(pk=lease.subject_id)
    with ExitStack() as stack:
        with lease.waiting(FETCH_LIMIT):
            path = stack.enter_context(local_path(clip.file))
        _analyse(lease, clip, path)


def _analyse(lease: Lease, clip: Clip, path: Path) -> None:
    try:
        # First, so that a file that is not video is refused without waiting for the detector.
        Video(path, clip.name)
        with lease.waiting(DETECTOR_LOAD_LIMIT):
            detector = configured_detector()
        recorder = Recorder(lease, clip)
        recorder.begin(detector)
        # Each upload learns a scene of its own.
        for report in analyse_video(path, detector, Settings(), Scene(), name=clip.name):
            recorder.store(report)
    except (InputError, DetectorUnavailableError) as error:
        raise PermanentError(str(error)) from error


class Recorder:
    """Writes an event at once, and progress and tracks in batches. Each write renews the lease."""

    def __init__(self, lease: Lease, clip: Clip) -> None:
        self._lease = lease
        self._clip = clip
        self._row = Clip.objects.filter(pk=clip.pk)
        self._tracks: list[Track] = []
        self._next_write_s = 0.0

    def begin(self, detector: Detector) -> None:
        with self._lease.fenced():
            # Incident numbers repeat from run to run only with the same detector.
            if self._clip.detector != detector.name:
                if precious(self._clip.events.all()).exists():
                    raise PermanentError(
                        "The detector has changed, and its results would replace incidents that are held or "
                        "confirmed. Upload the clip again to analyse it afresh."
                    )
                remove_events(self._clip.events.all())
            self._clip.tracks.all().delete()
            self._row.update(
                state=Clip.State.ANALYSING,
                analysed_s=0,
                detector=detector.name,
                detector_notice=detector.notice or "",
                started_at=Now(),
            )

    def store(self, report: Report) -> None:
        match report:
            case Event():
                with self._lease.fenced():
                    record_event(self._clip, report)
            case Trail():
                self._tracks.append(self._track(report))
            case Progress() if time.monotonic() >= self._next_write_s:
                self._write(analysed_s=report.position_s, duration_s=report.duration_s)
            case Summary():
                self._write(
                    # Some formats only let the length be guessed, and a jump of their clock puts that out by hours.
                    duration_s=F("duration_s") if ended_early(report.problems) else report.analysed_s,
                    state=Clip.State.ANALYSED,
                    analysed_s=report.analysed_s,
                    width_px=report.width_px,
                    height_px=report.height_px,
                    problems=list(report.problems),
                    finished_at=Now(),
                )

    def _track(self, trail: Trail) -> Track:
        return Track(
            clip=self._clip,
            number=trail.track_id,
            kind=trail.kind,
            start_s=trail.times_s[0],
            end_s=trail.times_s[-1],
            points=trails.pack(trail),
        )

    def _write(self, **fields: object) -> None:
        with self._lease.fenced():
            Track.objects.bulk_create(self._tracks)
            self._row.update(**fields)
        self._tracks.clear()
        self._next_write_s = time.monotonic() + WRITE_INTERVAL_S
