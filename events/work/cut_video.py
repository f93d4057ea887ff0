"""Cut a finding's H.264 clip, from before the incident to after it."""

from events import scratch, storage
from events.models import Finding
from events.work import cut_evidence
from events.work.material import material_of
from inference.evidence import event_window
from inference.video import Video
from inference.video.encoding import write_mp4
from jobs.leases import Lease

BEFORE_S, AFTER_S = 3.0, 5.0  # Beyond the storyboard's window.
RATE_HZ, WIDEST_PX = 15, 1920

give_up = cut_evidence.give_up


def run(lease: Lease) -> None:
    finding = Finding.objects.select_related("event__clip").get(pk=lease.subject_id)
    with (
        lease.waiting(cut_evidence.CUT_LIMIT),
        material_of(finding) as (path, record, origin_s),
        scratch.folder() as folder,
    ):
        first_s, last_s = event_window(record)
        frames = Video(path).frames_between(first_s - BEFORE_S, last_s + AFTER_S, RATE_HZ)
        start_s = write_mp4(folder / "clip.mp4", frames, RATE_HZ, WIDEST_PX)
        content = (folder / "clip.mp4").read_bytes()
    with storage.attaching(finding, {"video": ("clip.mp4", content)}, lease) as row:
        row.video_start_s = origin_s + start_s
