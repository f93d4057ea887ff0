"""Generators that fail as a decoder can, and a way to make a real decoder do so."""

import ctypes
import os
import resource
import time
from contextlib import suppress

import numpy as np
import psutil

from inference.isolation import pulse


def process_id():
    yield os.getpid()


def echo(items, error=None):
    yield from items
    if error:
        raise error


def crash():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    yield ctypes.string_at(0)


def hang():
    yield os.getpid()
    time.sleep(600)


def toil(duration_s):
    yield "begun"
    for _ in range(10 * duration_s):
        time.sleep(0.1)
        pulse()
    yield "done"


def signal_decoder_of(path, number):
    """Sends the signal to the child of this process that has the file open."""
    (decoder,) = [
        child
        for child in psutil.Process().children()
        if any(file.path == os.path.realpath(path) for file in _open_files(child))
    ]
    decoder.send_signal(number)


def _open_files(process):
    with suppress(psutil.Error):
        return process.open_files()
    return []


def numbered(count, size):
    for number in range(count):
        yield np.full(size, number, np.uint8)
