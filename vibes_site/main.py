"""The `vibes` command. Imports wait for the subcommand, so that help and the offline commands start at once."""

import os
import sys
from importlib import import_module

OFFLINE_COMMANDS = {"analyze": "analyze", "analyse": "analyze", "evaluate": "evaluate"}
SERVER_DATA = (".", "vibes.sqlite3", "vibes.sqlite3-wal", "vibes.sqlite3-shm", "media", "broker", "uploads")

USAGE = """\
usage: vibes COMMAND [OPTIONS]

Far-field incident detection for expressway cameras.

commands:
  serve       Run the console, the API and their workers
  worker      Run workers alone, to add a machine to a cluster
  scheduler   Run the scheduler alone, beside `serve --web-only`
  doctor      Check the database, broker, storage, detector and VLM
  analyze     Find incidents in video files or detections, with no server
  evaluate    Measure detection against labelled clips
  prepare     Fetch and export the detector ahead of its first use
  demo        Add or remove the synthetic demo camera
  key         Make an API key

`vibes COMMAND --help` lists a command's options.
`vibes help` also lists Django's commands, such as changepassword."""


def main() -> int:
    command, *arguments = sys.argv[1:] or ["--help"]
    if command in ("-h", "--help"):
        print(USAGE)
        return 0
    if command == "--version":
        from importlib.metadata import version

        print(version("vibes"))
        return 0

    from vibes_site import installation

    if fault := installation.shadowed_package():
        sys.exit(fault)
    try:
        return _run_offline(command, arguments) if command in OFFLINE_COMMANDS else _run_django(command, arguments)
    except ImportError as error:
        if error.name != "cv2":
            raise
        sys.exit(installation.broken_opencv(error))


def _run_offline(command: str, arguments: list[str]) -> int:
    from vibes_site.installation import unwritable_data

    status = import_module(f"vibes_site.commandline.{OFFLINE_COMMANDS[command]}").main(arguments)
    # Only afterwards: detections need no data folder, and a prepared detector only has to be read.
    if status == 1 and (fault := unwritable_data("models")):
        print(fault, file=sys.stderr)
    return status


def _run_django(command: str, arguments: list[str]) -> int:
    from django.core.management import execute_from_command_line

    from vibes_site.installation import unwritable_data

    if fault := unwritable_data(*SERVER_DATA):
        sys.exit(fault)
    # A data folder that somebody else made may be open to all, and the database holds sessions.
    os.umask(os.umask(0) | 0o007)
    # Set outright: a value left by another Django project must not be picked up.
    os.environ["DJANGO_SETTINGS_MODULE"] = "vibes_site.settings"
    execute_from_command_line(["vibes", command, *arguments])
    return 0
