"""Show a finding's evidence to the VLM, and store its verdict."""

from contextlib import suppress
from datetime import timedelta
from functools import cache
from importlib import import_module

from events import records, services
from events.kinds import EXPLAIN
from events.models import Finding
from events.storage import failing_as
from events.vlm import vlm_settings
from inference import isolation
from inference.reasoning import Reasoner, VlmSettings
from inference.records import Verdict
from jobs.errors import PermanentError, TransientError
from jobs.leases import Lease
from jobs.services import hasten

# A backstop only: the client has timeouts of its own.
ANSWER_LIMIT = timedelta(minutes=30)


def run(lease: Lease) -> None:
    vlm = vlm_settings()
    if vlm is None:
        raise PermanentError("No VLM is connected to the worker that took this event.")
    finding = Finding.objects.get(pk=lease.subject_id)
    if not finding.storyboard:
        raise PermanentError("The evidence was deleted before the VLM saw it.")
    with lease.waiting(ANSWER_LIMIT):
        with (
            failing_as("The evidence could not be read"),
            finding.storyboard.open() as one,
            finding.comparison.open() as other,
        ):
            images = one.read(), other.read()
        answer = _reasoner(vlm).explain(records.from_json(finding.framed), *images)
    if answer.retryable and answer.problem == finding.verdict_problem:
        # No news. A new version of the event would go to every webhook, and make an operator's decision stale.
        raise TransientError(answer.problem)
    with lease.fenced(), services.changing(finding.pk) as finding:
        finding.verdict = answer.verdict.value
        finding.verdict_due = answer.retryable
        finding.verdict_problem = answer.problem or ""
        finding.vlm_model = vlm.model or ""
        finding.vlm_category = answer.category or ""
        finding.vlm_vehicles = list(answer.vehicles)
        finding.vlm_description = "" if answer.verdict == Verdict.UNVERIFIED else answer.description
    if answer.retryable:
        raise TransientError(answer.problem)
    # The VLM answers, so those that found it down need wait no longer.
    hasten(EXPLAIN)


def warm_up() -> None:
    """Start what the first explanation would wait for: the decoder of its evidence, and the HTTP client."""
    isolation.prepare("inference.video.passes")
    if vlm := vlm_settings():
        _reasoner(vlm)
        import_module("httpcore")  # httpx leaves this until its first client.


def give_up(finding_id: int, reason: str) -> None:
    with suppress(Finding.DoesNotExist), services.changing(finding_id) as finding:
        finding.verdict_due = False
        finding.verdict_problem = reason


@cache
def _reasoner(vlm: VlmSettings) -> Reasoner:
    return Reasoner(vlm)
