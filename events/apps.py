from importlib import import_module

from django.apps import AppConfig


class EventsConfig(AppConfig):
    name = "events"

    def ready(self) -> None:
        # Registers the kinds of job, which every worker and the reconciler must know, and the receivers of signals.
        import_module("events.kinds")
        import_module("events.services")
        import_module("events.webhooks.notices")
