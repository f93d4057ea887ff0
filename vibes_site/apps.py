from importlib import import_module

from django.apps import AppConfig
from django.db.backends.signals import connection_created

from vibes_site.sqlite import queue_writers


class SiteConfig(AppConfig):
    name = "vibes_site"

    def ready(self) -> None:
        # Makes ours the current Celery app. The package's __init__ must stay free of it, for `vibes analyze`.
        import_module("vibes_site.celery")
        connection_created.connect(queue_writers)
