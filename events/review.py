"""What operators do to an event. The console and the API both come through `act`."""

from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.utils import timezone

from accounts import audit
from accounts.access import Access
from accounts.errors import ConflictError
from accounts.models import Role, Scope
from events import changes, services
from events.models import Action, Change, Event, Review, State
from inference.records import Category

Kind = Action.Kind
UNDONE_FIELDS = (
    "review", "reviewed_category", "dismiss_reason", "reference", "taken_by", "waiting_since", "overdue",
    "acknowledged_at", "closed_at",
)  # fmt: skip
LONGEST_TEXT = {Kind.DISMISS: 500, Kind.NOTE: 5000, Kind.REFERENCE: 100, Kind.RECATEGORISE: 20}


def act(access: Access, event_id: int, kind: Action.Kind, version: int | None, text: str = "") -> Event:
    """`version` is the one that the operator saw. A note needs none. `text` is the reason, category, note or reference.

    Raises `ConflictError` if the event has changed since, or its state does not allow the action.
    """
    access.require(Role.OPERATOR, Scope.EVENTS)
    text = _checked(kind, text.strip())
    with changes.writing():
        event = access.limit(Event.objects.all()).get(pk=event_id)
        if version != event.version and kind != Kind.NOTE:
            raise ConflictError(f"The event is at version {event.version} now. Read it again, then decide.")
        before = {name: getattr(event, name) for name in UNDONE_FIELDS}
        if kind == Kind.UNDO:
            fields, text = _undo(access, event)
        else:
            fields = _effect(event, kind, access.name, text)
        for name, value in fields.items():
            setattr(event, name, value)
        undoable = kind not in (Kind.NOTE, Kind.UNDO)
        event.actions.create(kind=kind, actor=access.name, text=text, **({"before": before} if undoable else {}))
        services.publish(event, Change.Kind.REVIEWED)
        audit.record(access, f"event.{kind}", event, version=event.version)
    return event


def _checked(kind: Action.Kind, text: str) -> str:
    if kind not in LONGEST_TEXT:
        return ""
    if len(text) > LONGEST_TEXT[kind]:
        raise ValidationError(f"Use at most {LONGEST_TEXT[kind]} characters.")
    if kind == Kind.RECATEGORISE and text not in list(Category):
        raise ValidationError(f"Choose one of: {', '.join(Category)}.")
    if not text and kind != Kind.REFERENCE:
        raise ValidationError("Give a reason." if kind == Kind.DISMISS else "The note is empty.")
    return text


def _effect(event: Event, kind: Action.Kind, actor: str, text: str) -> dict[str, Any]:
    now = timezone.now()
    answered = {
        "review": Review.CONFIRMED if event.review == Review.CONFIRMED else Review.ACKNOWLEDGED,
        "taken_by": actor,
        "waiting_since": None,
        "acknowledged_at": event.acknowledged_at or now,
    }
    is_open, dismissed = event.state == State.OPEN, event.review == Review.DISMISSED
    match kind:
        case Kind.ACKNOWLEDGE if is_open:
            return answered
        case Kind.RELEASE if is_open and event.taken_by:
            return {"taken_by": "", "review": Review.NEW if event.review == Review.ACKNOWLEDGED else event.review}
        case Kind.CONFIRM if not dismissed:
            return answered | {"review": Review.CONFIRMED, "closed_at": None if is_open else event.closed_at or now}
        case Kind.DISMISS if not dismissed:
            return answered | {"review": Review.DISMISSED, "dismiss_reason": text, "closed_at": now}
        case Kind.CLOSE if is_open:
            return answered | {"closed_at": now}
        case Kind.REOPEN if not is_open:
            return answered | {"closed_at": None, "dismiss_reason": ""}
        case Kind.RECATEGORISE:
            return {"reviewed_category": text}
        case Kind.REFERENCE:
            return {"reference": text}
        case Kind.NOTE:
            return {}
    if kind == Kind.RELEASE and is_open:
        raise ConflictError("Nobody has taken the event.")
    raise ConflictError(f"Cannot {kind} an event that is {'dismissed' if dismissed else event.state}.")


def _undo(access: Access, event: Event) -> tuple[dict[str, Any], str]:
    """The fields as they were before the last action, and that action's kind."""
    last = event.actions.filter(before__isnull=False, undone=False).last()
    if last is None or last.before is None:
        raise ConflictError("There is nothing to undo, or the event has escalated since.")
    if last.actor != access.name and not access.administers:
        raise PermissionDenied(f"The last action was {last.actor}'s. Only they or an administrator can undo it.")
    last.undone = True
    last.save()
    fields = {field.name: field for field in Event._meta.fields}
    return {name: fields[name].to_python(value) for name, value in last.before.items()}, last.kind
