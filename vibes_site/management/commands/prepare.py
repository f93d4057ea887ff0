from typing import Any

from django.conf import settings
from django.core.management import CommandError

from inference.detectors import load_detector
from inference.errors import DetectorUnavailableError
from vibes_site.installation import unwritable_data
from vibes_site.management.base import PlainCommand


class Command(PlainCommand):
    help = "Fetch and export the detector, so that the first clip does not wait for it."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            detector = load_detector(settings.DETECTOR, settings.MODELS_DIR)
        except DetectorUnavailableError as error:
            raise CommandError(f"{error} {unwritable_data('models') or ''}".strip()) from error
        self.stdout.write(f"The detector is ready: {detector.name}")
