from events.models.events import Action, Event, Finding, Lane, Miss, Review, Source, State, UploadReceipt, choices
from events.models.log import Change, LogHorizon
from events.models.road import Carriageway, Mute, Zone
from events.models.webhooks import Attempt, Delivery, Topic, Webhook

__all__ = [
    "Action", "Attempt", "Carriageway", "Change", "Delivery", "Event", "Finding", "Lane", "LogHorizon",
    "Miss", "Mute", "Review", "Source", "State", "Topic", "UploadReceipt", "Webhook", "Zone", "choices",
]  # fmt: skip
