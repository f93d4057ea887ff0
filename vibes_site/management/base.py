from django.core.management import BaseCommand


class PlainCommand(BaseCommand):
    """Its help lists VIBES's own options alone."""

    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color",
    }  # fmt: skip
    # They look for mistakes in the code, so the tests run them.
    requires_system_checks = []
