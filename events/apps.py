from importlib import import_module

from django.apps import AppConfig


class EventsConfig(AppConfig):
    name = "events"

    def ready(self) -> None:
        # Registers the kinds of job, which every worker and the reconciler must know.
        import_module("events.kinds")
        import_module("events.webhooks.notices")
