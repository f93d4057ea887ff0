"""The work that follows from a camera or a clip."""

from jobs import periodic
from jobs.kinds import JobKind, register
from jobs.models import Queue

WATCH_DEMO = register(JobKind("watch_demo", Queue.CLIPS, "events.work.watch_demo"))
ANALYSE_CLIP = register(JobKind("analyse_clip", Queue.CLIPS, "events.work.analyse_clip"))
CUT_EVIDENCE = register(JobKind("cut_evidence", Queue.SHORT, "events.work.cut_evidence", max_attempts=8))
CUT_VIDEO = register(JobKind("cut_video", Queue.SHORT, "events.work.cut_video", max_attempts=8, slots=1))
# With the analyses, since it takes minutes and must never hold up a live alert's evidence.
RENDER_CLIP = register(JobKind("render_clip", Queue.CLIPS, "events.work.render_clip"))
# Half of a short worker's threads, so that a slow VLM never holds up evidence or the reconciler.
# Its attempts outlast a VLM that is down for six hours, and soon notice its return.
EXPLAIN = register(
    JobKind("explain", Queue.SHORT, "events.work.explain", max_attempts=1440, longest_wait_s=15, slots=4)
)
periodic.register("retention", "events.retention.sweep", every_s=300)
# A thread for each receiver, outside the pool, so that dead ones hold up nothing else.
DELIVER = register(JobKind("deliver", Queue.SHORT, "events.webhooks.sending", own_thread=True))
periodic.register("tick", "events.chores.tick", every_s=2)
periodic.register("trim_logs", "events.chores.trim_logs", every_s=3600)
