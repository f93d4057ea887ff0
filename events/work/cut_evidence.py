"""Cut a finding's storyboard and comparison image from its clip."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from events import records, services
from events.models import Finding
from events.vlm import vlm_settings
from inference.errors import InputError
from inference.evidence import cut_evidence
from jobs.errors import PermanentError
from jobs.leases import Lease

CUT_LIMIT = timedelta(minutes=2)


def run(lease: Lease) -> None:
    finding = Finding.objects.select_related("event__clip").get(pk=lease.subject_id)
    path = Path(finding.event.clip.file.path)
    try:
        with lease.waiting(CUT_LIMIT):
            evidence = cut_evidence(path, records.from_json(finding.framed))
    except InputError as error:
        # The message names the file as it is stored, which means nothing to the user.
        raise PermanentError(str(error).replace(path.name, finding.event.clip.name)) from error
    with lease.fenced():
        services.attach_evidence(
            finding.pk, evidence.storyboard_jpeg, evidence.comparison_jpeg, ask_vlm=vlm_settings() is not None
        )


def give_up(finding_id: int, reason: str) -> None:
    with suppress(Finding.DoesNotExist), services.changing(finding_id) as finding:
        finding.evidence_problem = reason
