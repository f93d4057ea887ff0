"""How a command ends: with a sentence and an exit status, not a traceback."""

import io
import logging
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryFile
from typing import TextIO

from inference.errors import InputError

# A shell reports death by a signal as 128 plus its number.
INTERRUPTED = 130
PIPE_CLOSED = 141


class CommandError(Exception):
    """The command cannot go on. The message says what to do."""


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: while the progress bar shows, it stands in for the stream.
        print(self.format(record), file=sys.stderr)


def make_folder(out: Path | None) -> None:
    """Finds out before the work, not after it, whether its results can be kept."""
    if out:
        try:
            out.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=out).close()
        except OSError as error:
            raise CommandError(f"--out {out} cannot be written to as a folder: {error.strerror}.") from None


def run_command(name: str, command: Callable[[TextIO], int]) -> int:
    """Gives `command` the real standard output. Whatever a library prints goes to standard error instead."""
    output = sys.stdout
    if isinstance(output, io.TextIOWrapper):
        output.reconfigure(errors="replace")
    logging.basicConfig(format="%(message)s", handlers=[_StandardError()])
    logging.getLogger("inference").setLevel(logging.INFO)
    try:
        with redirect_stdout(sys.stderr):
            status = command(output)
        output.flush()
    except BrokenPipeError:
        # Python flushes once more on the way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), output.fileno())
        return PIPE_CLOSED
    except KeyboardInterrupt:
        print(f"{name}: interrupted.", file=sys.stderr)
        return INTERRUPTED
    except (CommandError, InputError, OSError) as error:
        from inference.reasoning.text import plain_line

        print(f"{name}: {plain_line(str(error))}", file=sys.stderr)
        return 1
    return status
