"""The work that follows from a camera or a clip."""

from jobs.kinds import JobKind, register
from jobs.models import Queue

WATCH_DEMO = register(JobKind("watch_demo", Queue.CLIPS, "events.work.watch_demo"))
ANALYSE_CLIP = register(JobKind("analyse_clip", Queue.CLIPS, "events.work.analyse_clip"))
CUT_EVIDENCE = register(JobKind("cut_evidence", Queue.SHORT, "events.work.cut_evidence"))
CUT_VIDEO = register(JobKind("cut_video", Queue.SHORT, "events.work.cut_video", slots=1))
# Half of a short worker's threads, so that a slow VLM never holds up evidence or the reconciler.
EXPLAIN = register(JobKind("explain", Queue.SHORT, "events.work.explain", max_attempts=8, slots=4))
