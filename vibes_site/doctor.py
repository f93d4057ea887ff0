"""The checks of `vibes doctor`. Each tries the real thing, and on a fault says what to do."""

import os
from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from uuid import uuid4

import numpy as np
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from redis import Redis, RedisError

from cameras import selectors
from events import storage
from events.vlm import vlm_settings
from events.work.detector import configured_detector
from inference.errors import DetectorUnavailableError
from inference.evidence import cut_evidence
from inference.reasoning import Explanation, Reasoner
from inference.records import SEVERITY, Category, Event, Phase, Verdict
from inference.synthetic import Road, Stop
from jobs.selectors import queue_states
from vibes_site.management.running import check_database

LOW_DISK_BYTES = 5 * 10**9
SIZE_PX = (640, 352)
ALERT_S = 8.0


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"


Outcome = tuple[Level, str]


def database() -> Outcome:
    try:
        check_database()
    except CommandError as error:
        return Level.FAILED, str(error)
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return Level.WARNING, f"{connection.display_name} answers, but is not up to date. `vibes serve` migrates it."
    return Level.OK, f"{connection.display_name} answers and is up to date."


def broker() -> Outcome:
    if not settings.REDIS_URL:
        if not os.access(settings.BROKER_DIR, os.W_OK):
            return Level.FAILED, f"{settings.BROKER_DIR} cannot be written. Give this user the data folder."
        if connection.vendor == "postgresql":
            return Level.WARNING, "Files in the data folder reach only this machine's workers. Set REDIS_URL."
        return Level.OK, "Files in the data folder."
    try:
        with Redis.from_url(settings.REDIS_URL, socket_timeout=5, socket_connect_timeout=5) as client:
            client.ping()
    except (RedisError, ValueError) as error:
        return Level.FAILED, f"Redis does not answer ({type(error).__name__}). Check REDIS_URL, and that it runs."
    return Level.OK, "Redis answers."


def media() -> Outcome:
    where = f"The bucket {settings.S3_BUCKET}" if settings.S3_BUCKET else str(settings.MEDIA_ROOT)
    try:
        storage.check_room(0)
        with storage.failing_as(f"{where} cannot be used"):
            name = default_storage.save(f"doctor-{uuid4().hex}", ContentFile(b"vibes"))
            with default_storage.open(name) as file:
                file.read()
            default_storage.delete(name)
    except storage.StorageError as error:
        return Level.FAILED, f"{error} Alerts will have no evidence. Check the VIBES_S3_ settings or the data folder."
    if (free := storage.free_bytes()) is None:
        return Level.OK, f"{where} can be written, read and deleted from."
    if free < LOW_DISK_BYTES:
        return Level.WARNING, f"{where} has only {free / 1e9:.1f} GB free. Free some, or lower the retention's limit."
    return Level.OK, f"{where} has {free / 1e9:.0f} GB free."


def detector() -> Outcome:
    try:
        loaded = configured_detector()
    except DetectorUnavailableError as error:
        return Level.FAILED, str(error)
    pictures = [picture.copy() for picture in islice(_stop().pictures(), 0, None, 10)]
    if not sum(map(len, loaded.detect(pictures))):
        return Level.WARNING, f"{loaded.name} runs, but found nothing on a synthetic road. Try it with `vibes analyze`."
    return (Level.WARNING, loaded.notice) if loaded.notice else (Level.OK, f"{loaded.name} finds synthetic traffic.")


def vlm() -> Outcome:
    try:
        connected = vlm_settings()
    except ValueError as error:
        return Level.FAILED, str(error)
    if connected is None:
        return Level.WARNING, "None is connected, so alerts stay unverified. Set VIBES_VLM_URL."
    reasoner, road = Reasoner(connected), _stop()
    event = _event_of(road)
    stop = _show(reasoner, road, event)
    if stop.verdict is Verdict.UNVERIFIED:
        return Level.FAILED, stop.problem or "It gave no verdict."
    empty = _show(reasoner, replace(road, incidents=[], flow_per_lane_hour=1), event)
    if empty.verdict is Verdict.UNVERIFIED:
        return Level.FAILED, empty.problem or "It gave no verdict."
    advice = "Check that VIBES_VLM_MODEL is a vision model such as Qwen3-VL-8B-Instruct, and any VIBES_VLM_PROMPT."
    if stop.verdict is not Verdict.CONFIRMED:
        return Level.FAILED, f"It rejected a synthetic stopped car. {advice}"
    if empty.verdict is not Verdict.REJECTED:
        return Level.FAILED, f"It saw an incident on an empty synthetic road. {advice}"
    return Level.OK, f"{connected.host} confirmed a synthetic stop and rejected an empty road."


def workers() -> Outcome:
    try:
        idle = [state.queue.value for state in queue_states() if not state.workers]
    except DatabaseError:
        return Level.WARNING, "Not known until the database is ready."
    if idle:
        return Level.WARNING, f"None runs for: {', '.join(idle)}. Start `vibes serve` or `vibes worker`."
    return Level.OK, "Each queue has one."


def cameras() -> Outcome:
    try:
        states = {camera.name: selectors.health_of(camera) for camera in selectors.cameras() if camera.live}
    except DatabaseError:
        return Level.WARNING, "Not known until the database is ready."
    if faults := [f"{name!r} is {status.state}: {status.cause}" for name, status in states.items() if status.fault]:
        return Level.WARNING, f"{len(faults)} of {len(states)} are blind. {' '.join(faults[:5])}"
    return Level.OK, f"{len(states)} enabled, none blind."


def _stop() -> Road:
    return Road(duration_s=ALERT_S + 2, fps=5, size_px=SIZE_PX, incidents=[Stop(at_s=ALERT_S - 3, distance_m=45)])


def _event_of(road: Road) -> Event:
    """From the road's truth, so that only the VLM is on trial."""
    (truth,) = road.truth
    trail = truth.trails[0]
    left, top, right, bottom = trail.boxes[np.abs(trail.times_s - ALERT_S).argmin()].tolist()
    return Event(
        incident=1,
        category=Category.STOPPED_VEHICLE,
        phase=Phase.FRAMED,
        severity=SEVERITY[Category.STOPPED_VEHICLE],
        alert_s=ALERT_S,
        start_s=truth.start_s,
        anchor_s=ALERT_S,
        end_s=ALERT_S,
        box=(left, top, right - left, bottom - top),
        score=2.0,
        hindsight=False,
        description="A car has stood for 3 s.",
        trails=(trail,),
    )


def _show(reasoner: Reasoner, road: Road, event: Event) -> Explanation:
    with TemporaryDirectory() as folder:
        road.write_video(path := Path(folder, "road.mp4"))
        evidence = cut_evidence(path, event)
    return reasoner.explain(event, evidence.storyboard_jpeg, evidence.comparison_jpeg)


CHECKS: dict[str, Callable[[], Outcome]] = {
    "Database": database,
    "Broker": broker,
    "Storage": media,
    "Detector": detector,
    "VLM": vlm,
    "Workers": workers,
    "Cameras": cameras,
}
