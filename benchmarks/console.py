"""The console in Chromium at scale, with synthetic rows on a scratch PostgreSQL server that this starts itself.

python -m benchmarks.console [--cameras 200] [--events 100000] [--seconds 10]
"""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from statistics import median
from typing import Any

import cv2
import django
import numpy as np
from playwright.sync_api import Page, sync_playwright

from benchmarks.integration import seed, support

OPEN = 200  # As `seed` leaves.
LOADS, RATE_HZ, LIMIT_MS = 3, 20, 1000
# Every script has run, and a frame has been drawn since.
USABLE = "new Promise((go) => requestAnimationFrame(() => setTimeout(() => go(performance.now()))))"
WATCH = """
window.drawn = [];
new MutationObserver((records) => requestAnimationFrame(() => {
  for (const { target, oldValue } of records)
    drawn.push([Number(target.dataset.event), Number(oldValue) + 1, Date.now()]);
})).observe(document.querySelector("#cards"),
  { subtree: true, attributeFilter: ["data-version"], attributeOldValue: true });
"""


def fill(cameras: int, past: int) -> list[str]:
    """Returns the pages to load."""
    from django.core.files.base import ContentFile
    from django.core.files.storage import default_storage
    from django.db import connection
    from django.db.models import F
    from django.utils import timezone

    from cameras.models import Camera, Health, Picture
    from events.models import Event, Finding

    seed(cameras, past + OPEN)
    noise = np.random.default_rng(1).integers(0, 255, (54, 96, 3), np.uint8)
    jpeg, now = cv2.imencode(".jpg", cv2.resize(noise, (960, 540)))[1].tobytes(), timezone.now()
    # No camera worker runs, so nothing connects to the address, and health is dated ahead to stay fresh.
    Camera.objects.update(url="rtsp://127.0.0.1/synthetic", kilometre_post=F("id"))
    rows = list(Camera.objects.all())
    Health.objects.bulk_create(
        Health(camera=row, state="watching", reported_at=now + timedelta(hours=1)) for row in rows
    )
    Picture.objects.bulk_create(
        Picture(camera=row, jpeg=jpeg, width_px=960, height_px=540, taken_at=now) for row in rows
    )
    Event.objects.filter(key__startswith="live").update(state="closed")
    Event.objects.filter(state="closed").update(closed_at=now, acknowledged_at=F("alert_at") + timedelta(seconds=9))
    Event.objects.filter(state="open").update(review="new", waiting_since=now)
    name = default_storage.save("synthetic.jpg", ContentFile(jpeg))
    Finding.objects.filter(event__state="open").update(storyboard=name, comparison=name)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    incident = f"/incidents/{Event.objects.latest('id').pk}/"
    return [
        "/", incident, f"{incident}report/", "/handover/", "/cameras/", f"/cameras/{rows[0].pk}/", "/cameras/add/",
        "/clips/", "/history/", "/history/?search=overturned", "/history/?page=1000", "/statistics/", "/status/",
        *(f"/administration/{name}/" for name in ("users", "keys", "webhooks", "retention", "audit")),
    ]  # fmt: skip


def load(page: Page, path: str) -> float:
    reply = page.goto(path, wait_until="domcontentloaded")
    assert reply
    assert reply.ok, path
    return page.evaluate(USABLE)


def write_changes(count: int) -> dict[tuple[int, int], float]:
    """When each change was begun, by event and version."""
    from django.db import connection

    from events.models import Event

    events, begun_ms, first_s = list(Event.objects.filter(state="open")), {}, time.monotonic()
    for number in range(count):
        time.sleep(max(first_s + number / RATE_HZ - time.monotonic(), 0))
        at_ms = time.time() * 1000
        event = support("api").act(events[number % len(events)], "acknowledge")
        begun_ms[event.pk, event.version] = at_ms
    connection.close()
    return begun_ms


def follow(page: Page, seconds: int) -> bool:
    load(page, "/")
    page.wait_for_selector("#connection.good")
    cards = page.locator(".card").count()
    page.evaluate(WATCH)
    with ThreadPoolExecutor(1) as thread:
        begun_ms = thread.submit(write_changes, seconds * RATE_HZ).result()
    page.wait_for_timeout(2 * LIMIT_MS)
    drawn_ms = {(event, version): at_ms for event, version, at_ms in page.evaluate("drawn")}
    delays_ms = [drawn_ms[change] - at_ms for change, at_ms in begun_ms.items() if change in drawn_ms]
    rate_hz = 1000 * (len(begun_ms) - 1) / (max(begun_ms.values()) - min(begun_ms.values()))
    print(f"{cards} cards, {len(begun_ms)} changes at {rate_hz:.1f} a second, {len(delays_ms)} drawn")
    print(f"From write to screen: median {median(delays_ms):.0f} ms, worst {max(delays_ms):.0f} ms")
    return len(delays_ms) == len(begun_ms) and max(delays_ms) < LIMIT_MS and rate_hz > 0.95 * RATE_HZ


def measure(server: Any, paths: list[str], seconds: int) -> bool:
    with server.administrator() as client, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=support("processes").program("chromium"))
        page = browser.new_page(base_url=server.url, viewport={"width": 1920, "height": 1080})
        page.context.add_cookies(
            [{"name": "vibes_session", "value": client.cookies["vibes_session"], "url": server.url}]
        )
        medians_ms = []
        for path in paths:
            times_ms = [load(page, path) for _ in range(LOADS)]
            medians_ms.append(median(times_ms))
            print(f"{path:32} median {medians_ms[-1]:5.0f} ms, worst {max(times_ms):5.0f} ms", flush=True)
        return follow(page, seconds) and max(medians_ms) < LIMIT_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"cameras": 200, "events": 100_000, "seconds": 10}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options, processes = parser.parse_args(), support("processes")
    with tempfile.TemporaryDirectory() as folder, processes.postgresql() as url:
        (data := Path(folder, "data", "models")).mkdir(parents=True)
        os.environ.pop("REDIS_URL", None)
        os.environ.pop("VIBES_S3_BUCKET", None)
        os.environ.update(
            DATABASE_URL=url, VIBES_DATA_DIR=str(data.parent), DJANGO_SETTINGS_MODULE="vibes_site.settings"
        )
        django.setup()
        with processes.serve("--queues", "clips", folder=Path(folder)) as server:
            _ = server.url
            paths = fill(options.cameras, options.events)
            print(f"{options.cameras} cameras, {OPEN} open and {options.events} past, load {os.getloadavg()[0]:.1f}")
            passed = measure(server, paths, options.seconds)
            print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    sys.exit(0 if passed else 1)


if __name__ == "__main__":
    main()
