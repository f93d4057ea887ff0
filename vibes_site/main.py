"""The `vibes` command. Imports wait for the subcommand, so that help and the offline commands start at once."""

import os
import sys
from importlib import import_module

OFFLINE_COMMANDS = ("analyze", "evaluate")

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
    if command in OFFLINE_COMMANDS:
        return import_module(f"vibes_site.commandline.{command}").main(arguments)

    from django.core.management import execute_from_command_line

    # Set outright: a value left by another Django project must not be picked up.
    os.environ["DJANGO_SETTINGS_MODULE"] = "vibes_site.settings"
    execute_from_command_line(["vibes", command, *arguments])
    return 0
