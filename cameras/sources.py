"""A camera's stream, behind the address guard."""

import time
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from cameras import credentials
from cameras.addresses import allowed_addresses, guarded_client
from cameras.models import Camera
from inference.errors import InputError
from inference.streams.feed import Feed
from inference.streams.http import HttpSource
from inference.streams.rtsp import RtspSource
from inference.streams.source import Source
from inference.video.encoding import jpeg

PICTURE_WIDTH_PX = 960
TRIAL_LIMIT_S = 20.0


@dataclass(frozen=True)
class Trial:
    """Either a `problem`, or the rest."""

    problem: str = ""
    jpeg: bytes = b""
    width_px: int = 0
    height_px: int = 0
    codec: str = ""


def source_of(camera: Camera) -> Source:
    """Raises `InputError` if its credentials cannot be read."""
    secret = credentials.decrypt(camera.credentials)
    login = secret.url or camera.url, secret.username, secret.password
    if camera.url.lower().startswith("rtsp"):
        return RtspSource(*login, camera.verify_tls, allowed_addresses)
    return HttpSource(*login, partial(guarded_client, verify=camera.verify_tls, max_redirects=5))


def try_camera(camera: Camera) -> Trial:
    """Connect once and fetch a picture. The camera need not be saved."""
    try:
        source = source_of(camera)
    except InputError as error:
        return Trial(str(error))
    deadline_s = time.monotonic() + TRIAL_LIMIT_S
    with closing(Feed(source, rate_hz=1)) as feed:
        while time.monotonic() < deadline_s:
            problem = feed.problem
            if frame := feed.take(0.1):
                height_px, width_px = frame.luma.shape
                return Trial("", jpeg(frame, PICTURE_WIDTH_PX), width_px, height_px, feed.decoder.codec)
            if problem:
                return Trial(problem)
    return Trial(f"The camera sent no picture within {TRIAL_LIMIT_S:g} s.")
