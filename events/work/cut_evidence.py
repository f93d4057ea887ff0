"""Cut a finding's storyboard and comparison image."""

from contextlib import suppress
from datetime import timedelta

from events import services, storage
from events.kinds import CUT_VIDEO, EXPLAIN
from events.models import Finding
from events.vlm import vlm_settings
from events.work.material import material_of
from inference.evidence import cut_evidence
from inference.records import Severity
from jobs.leases import Lease
from jobs.services import enqueue

CUT_LIMIT = timedelta(minutes=10)


def run(lease: Lease) -> None:
    finding = Finding.objects.select_related("event__clip").get(pk=lease.subject_id)
    with lease.waiting(CUT_LIMIT), material_of(finding) as (path, record, _):
        evidence = cut_evidence(path, record)
    files = {
        "storyboard": ("storyboard.jpg", evidence.storyboard_jpeg),
        "comparison": ("comparison.jpg", evidence.comparison_jpeg),
    }
    with storage.attaching(finding, files, lease) as row:
        row.evidence_problem, row.verdict_due = "", vlm_settings() is not None
        # Any live event goes before any upload's, and then the graver first.
        priority = row.severity - (max(Severity) if finding.event.clip_id else 0)
        if row.verdict_due:
            enqueue(EXPLAIN, row.pk, priority=priority)
        if finding.event.clip_id:
            enqueue(CUT_VIDEO, row.pk, priority=priority)


def give_up(finding_id: int, reason: str) -> None:
    with suppress(Finding.DoesNotExist), services.changing(finding_id) as finding:
        finding.evidence_problem = finding.evidence_problem or reason
