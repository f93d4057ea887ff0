"""Webhooks under failure, and lists at scale, on a scratch PostgreSQL server that this starts itself.

python -m benchmarks.integration webhooks [--changes 10000]
python -m benchmarks.integration lists [--cameras 1000] [--events 1000000]
"""

import argparse
import json
import os
import random
import sys
import tempfile
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import django
import httpx
import numpy as np

WRITERS = 4
CHANGES_FOR_AN_EVENT = 10
REQUESTS = 40
QUERIES = (
    "events/",
    "events/?camera=7",
    "events/?group=G3",
    "events/?road=A12",
    "events/?road=A13",
    "events/?category=wrong_way",
    "events/?category=fire",
    "events/?min_severity=4&verdict=confirmed",
    "events/?lane=queue&state=open",
    "events/?review=dismissed&camera=7&category=collision",
    "events/?until={early}",
    "events/?reference=INC-1000",
    "events/?search=lorry",
    "events/?search=overturned",
    "events/?search=nowhere",
    "cameras/",
    "cameras/?group=G3",
)
# Synthetic events, 30 s apart, of which the newest 200 are open.
SEED = """
INSERT INTO events_event SELECT made.*
FROM events_event template, generate_series(1, %(events)s) n, jsonb_populate_record(template, jsonb_build_object(
    'id', n + 1, 'key', 'seed-' || n, 'camera_id', 1 + mod(n::bigint * 7919, %(cameras)s),
    'alert_at', now() - (%(events)s - n) * interval '30 s', 'updated_at', now() - (%(events)s - n) * interval '30 s',
    'category', (ARRAY['stopped_vehicle', 'swerve', 'congestion', 'speeding', 'pedestrian', 'collision', 'wrong_way'])
        [1 + mod(n, 7)],
    'severity', (ARRAY[3, 1, 2, 1, 3, 4, 4])[1 + mod(n, 7)],
    'verdict', (ARRAY['confirmed', 'rejected', 'unverified'])[1 + mod(n, 3)],
    'review', (ARRAY['confirmed', 'dismissed', 'acknowledged'])[1 + mod(mod(n, 11), 3)],
    'state', CASE WHEN n > %(events)s - 200 THEN 'open' ELSE 'closed' END, 'waiting_since', NULL,
    'reference', CASE WHEN mod(n, 10) = 0 THEN 'INC-' || n ELSE '' END,
    'description', 'A ' || (ARRAY['car', 'lorry', 'van'])[1 + mod(mod(n, 13), 3)] ||
        CASE WHEN mod(n, 5000) = 0 THEN ' overturned' ELSE ' stood' END || ' for ' || mod(n, 97) || ' s.')) made
"""


def support(name: str) -> Any:
    """The tests' own servers and receiver."""
    return import_module(f"tests.support.{name}")


def write_changes(camera: Any, writer: int, events: int) -> None:
    from django.db import connection

    api = support("api")
    for number in range(writer, events, WRITERS):
        event = api.report(camera, incident=number)
        for note in range(CHANGES_FOR_AN_EVENT - 1):
            api.act(event, "note", str(note))
    connection.close()


def webhooks(changes: int, folder: Path) -> bool:
    from accounts.access import SYSTEM
    from cameras.models import Camera
    from events.models import Attempt, Delivery
    from events.webhooks.services import add_webhook

    chance, events = random.Random(1), changes // CHANGES_FOR_AN_EVENT
    with (
        support("api").receiver(lambda message: chance.choice([204, 500])) as (url, accepted),
        support("processes").serve(folder=folder, VIBES_OVERDUE_S=86400) as server,
    ):
        _ = server.url
        add_webhook(SYSTEM, name="flaky", url=url, topics=["events"])
        camera, started_s = Camera.objects.create(name="Synthetic"), time.monotonic()
        with ThreadPoolExecutor(WRITERS) as threads:
            list(threads.map(lambda writer: write_changes(camera, writer, events), range(WRITERS)))
        print(f"{WRITERS} writers made {Delivery.objects.count()} changes in {time.monotonic() - started_s:.0f} s")
        while Delivery.objects.filter(state="pending").exists():
            time.sleep(1)
        elapsed_s = time.monotonic() - started_s
    versions = defaultdict(list)
    for _, body in accepted:
        event = json.loads(body)["data"]["event"]
        versions[event["id"]].append(event["version"])
    whole = sum(seen == list(range(1, CHANGES_FOR_AN_EVENT + 1)) for seen in versions.values())
    print(f"{len(accepted)} arrived in {elapsed_s:.0f} s, after {Attempt.objects.count()} attempts")
    print(f"{whole} of {events} events arrived whole and in order")
    return whole == events


def seed(cameras: int, events: int) -> None:
    from django.db import connection

    from cameras.models import Camera
    from events.models import Finding
    from events.services import EVIDENCE

    made = Camera.objects.bulk_create(
        Camera(name=f"Synthetic {n}", road=f"A{n % 50}", group=f"G{n % 10}", latitude=48, longitude=2)
        for n in range(cameras)
    )
    support("api").report(made[0])
    Finding.objects.update(**dict.fromkeys(EVIDENCE, "named but absent"))
    columns = ", ".join(f'"{field.column}"' for field in Finding._meta.fields if field.name not in ("id", "event"))
    with connection.cursor() as cursor:
        cursor.execute("SELECT indexname, indexdef FROM pg_indexes WHERE indexname ~ '^events_(search|by)'")
        indexes = cursor.fetchall()
        for name, _ in indexes:
            cursor.execute(f"DROP INDEX {name}")
        # The rows are right by construction, and checking their keys one by one would take most of the time.
        cursor.execute("SET session_replication_role = replica; SET maintenance_work_mem = '256MB'")
        cursor.execute(SEED, {"cameras": cameras, "events": events - 1})
        cursor.execute(
            f"INSERT INTO events_finding (event_id, {columns})"
            f" SELECT n, {columns} FROM events_finding, generate_series(2, {events}) n"
        )
        for _, definition in indexes:
            cursor.execute(definition)
        cursor.execute("VACUUM ANALYZE")


def lists(cameras: int, events: int, folder: Path) -> bool:
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    from accounts import keys
    from events.models import Event
    from jobs.selectors import workers

    seed(cameras, events)
    print(f"{cameras} cameras, {Event.objects.count()} events", flush=True)
    early = f"{Event.objects.get(pk=events // 10).alert_at:%Y-%m-%dT%H:%M:%SZ}"
    worst_ms = 0.0
    with support("processes").serve(folder=folder) as server:
        # The workers run throughout. Their start takes every core for seconds, which is no part of a list's cost.
        _ = server.url
        support("processes").wait_for(lambda: workers().count() == 3)
        for groups in ([], ["G3"]):
            headers = {"Authorization": f"Bearer {keys.issue(name='benchmark', camera_groups=groups)[1]}"}
            inside = support("api").Client(headers=headers | {"Host": "localhost"})
            print(f"key limited to {groups or 'nothing'}: median ms, 95th percentile ms, queries, rows")
            with httpx.Client(
                base_url=f"{server.url}/api/v1/", headers=headers, trust_env=False, timeout=600
            ) as client:
                for query in (query.format(early=early) for query in QUERIES):
                    rows = len(client.get(query).raise_for_status().json()["results"])
                    times_ms = [client.get(query).elapsed.total_seconds() * 1000 for _ in range(REQUESTS)]
                    with CaptureQueriesContext(connection) as queries:
                        inside.get(f"/api/v1/{query}")
                    median_ms, high_ms = np.percentile(times_ms, [50, 95])
                    worst_ms = max(worst_ms, high_ms)
                    print(f"  {query:56}{median_ms:6.0f}{high_ms:6.0f}{len(queries):4}{rows:5}", flush=True)
                if groups:
                    export(client, server.process)
    return worst_ms <= 100


def export(client: httpx.Client, process: Any) -> None:
    before_mb = peak_mb = process.memory_info().rss / 1e6
    lines, started_s = 0, time.monotonic()
    with client.stream("GET", "events/export/") as reply:
        for chunk in reply.iter_bytes():
            lines, peak_mb = lines + chunk.count(b"\n"), max(peak_mb, process.memory_info().rss / 1e6)
    took_s = time.monotonic() - started_s
    print(f"exported {lines - 1} rows in {took_s:.0f} s; the server held {before_mb:.0f} MB, at most {peak_mb:.0f} MB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("benchmark", choices=["webhooks", "lists"])
    parser.add_argument("--changes", type=int, default=10_000)
    parser.add_argument("--cameras", type=int, default=1000)
    parser.add_argument("--events", type=int, default=1_000_000)
    options = parser.parse_args()
    with support("processes").postgresql() as url, tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "data" / "models").mkdir(parents=True)
        os.environ.pop("REDIS_URL", None)
        os.environ |= {"DATABASE_URL": url, "VIBES_DATA_DIR": str(folder / "data")}
        os.environ["DJANGO_SETTINGS_MODULE"] = "vibes_site.settings"
        django.setup()
        import_module("django.core.management").call_command("migrate", verbosity=0)
        if options.benchmark == "webhooks":
            met = webhooks(options.changes, folder)
        else:
            met = lists(options.cameras, options.events, folder)
        import_module("django.db").connection.close_pool()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
