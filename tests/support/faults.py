"""A live camera on real processes, which are killed, paused and restarted. The commands are those of docker/.

Each scenario checks that nothing is lost or doubled, and returns the seconds from each fault's end to its recovery.
"""

import sqlite3
import time
from contextlib import closing

import psycopg

from inference.synthetic import Road, Stop
from tests.support import mock_vlm as vlm
from tests.support.processes import postgresql_server, redis_server, serve, vibes, wait_for
from tests.support.streams import s3_server, with_login

SEEING = ("watching", "learning", "reduced_coverage")


class Site:
    """One camera, seen through the database that its processes write."""

    def __init__(self, open_database, folder, environment):
        self._connect, self.folder, self.environment = open_database, folder, environment
        self.recoveries_s = {}

    def add_camera(self, url):
        code = f"from cameras.services import add_camera; add_camera(name='A7', url={with_login(url)!r})"
        with vibes("shell", "-v", "0", "-c", code, folder=self.folder, **self.environment) as shell:
            assert shell.process.wait() == 0

    def rows(self, query):
        with closing(self._connect()) as database:
            return database.execute(query).fetchall()

    def watcher(self):
        """The process id of the worker that sees the road, if one does."""
        for state, worker in self.rows("SELECT state, worker FROM cameras_health"):
            return int(worker.split("@")[0].split("-")[1]) if state in SEEING else None
        return None

    def outages(self):
        return [
            state for (state,) in self.rows("SELECT state FROM cameras_outage WHERE ended_at IS NOT NULL ORDER BY id")
        ]

    def stops(self):
        return self.rows(
            "SELECT event_id, phase, verdict FROM events_finding WHERE category = 'stopped_vehicle' ORDER BY id"
        )

    def recovers(self, fault, condition):
        """Call at the fault's end. Returns the condition's first true value."""
        started_s = time.monotonic()
        value = wait_for(condition)
        self.recoveries_s[fault] = time.monotonic() - started_s
        return value

    def resumes(self, fault, gaps, state):
        """Waits until the road is seen again, with another outage of that kind on record."""
        return self.recovers(fault, lambda: state in self.outages()[gaps:] and self.watcher())

    def watches_on(self, frames_s):
        """Long enough for a new watcher to have reported the standing car again."""
        seen = set()
        wait_for(lambda: seen.update(self.rows("SELECT frame_at FROM cameras_health")) or len(seen) > frames_s / 2)


def embedded_site(folder, environment):
    return Site(lambda: sqlite3.connect(folder / "data" / "vibes.sqlite3", timeout=60), folder, environment)


def write_stop(path):
    """Synthetic. A car stands throughout, so that it loops."""
    road = Road(duration_s=40, size_px=(640, 360), flow_per_lane_hour=1500, incidents=[Stop(at_s=0, distance_m=45)])
    road.write_video(path)
    return path


def cluster(stack, camera, folder, environment, outage_s=0):
    """The stream and each server stay away for at least `outage_s`."""
    postgres, redis = stack.enter_context(postgresql_server()), stack.enter_context(redis_server())
    bucket = stack.enter_context(s3_server(folder))
    # Until told otherwise, it drops each connection unanswered.
    model = stack.enter_context(vlm.mock_vlm(lambda request: None))
    environment |= {"DATABASE_URL": postgres.url, "REDIS_URL": redis.url, "VIBES_VLM_URL": model.url}
    environment |= bucket.environment
    site = Site(lambda: psycopg.connect(postgres.url), folder, environment)
    assert stack.enter_context(serve("--web-only", folder=folder, **environment)).url
    stack.enter_context(vibes("scheduler", folder=folder, **environment))
    workers = [
        stack.enter_context(vibes("worker", "--queues", "watch", "short", folder=folder, **environment)) for _ in "ab"
    ]
    site.add_camera(camera.url)

    def process(pid):
        return next(child for worker in workers for child in worker.children() if child.pid == pid)

    # With the VLM down the alert goes out, and its worker is killed at once.
    (stop_id, _, verdict), *_ = wait_for(site.stops)
    assert verdict == "unverified"
    wait_for(lambda: site.rows(f"SELECT 1 FROM events_finding WHERE event_id = {stop_id} AND footage != ''"))
    gaps, first = len(site.outages()), wait_for(site.watcher)
    process(first).kill()
    second = site.resumes("A worker is killed", gaps, "unwatched")
    assert second != first

    gaps, paused = len(site.outages()), process(second)
    paused.suspend()
    try:
        third = site.resumes("A worker is paused", gaps, "unwatched")
    finally:
        paused.resume()
    assert third != second

    # Redis is down while the stream is cut: watching needs no broker.
    gaps = len(site.outages())
    redis.stop()
    camera.stop()
    wait_for(lambda: site.rows("SELECT 1 FROM cameras_health WHERE state = 'offline'"))
    time.sleep(outage_s)
    camera.start()
    site.resumes("The stream is cut", gaps, "offline")
    asked = len(model.requests)
    redis.start()
    site.recovers("Redis restarts", lambda: len(model.requests) > asked)

    gaps = len(site.outages())
    postgres.stop()
    time.sleep(max(outage_s, 16))  # Past every lease.
    postgres.start()
    site.resumes("PostgreSQL restarts", gaps, "unwatched")

    model.replies = [vlm.answer()]
    site.recovers("The VLM is stopped", lambda: site.stops()[0][2] == "confirmed")
    query = f"SELECT storyboard, comparison, footage, video FROM events_finding WHERE event_id = {stop_id}"
    files = wait_for(lambda: all(names := site.rows(query)[0]) and names)
    assert set(files) <= set(bucket.keys())
    assert not (folder / "data" / "media").exists()
    assert [(event_id, phase != "ended") for event_id, phase, _ in site.stops()] == [(stop_id, True)]
    assert len(site.rows(f"SELECT 1 FROM events_change WHERE event_id = {stop_id} AND kind = 'opened'")) == 1
    return site.recoveries_s


def embedded(stack, camera, folder, environment):
    environment |= {"VIBES_VLM_URL": stack.enter_context(vlm.mock_vlm()).url}
    site = embedded_site(folder, environment)
    server = stack.enter_context(serve("--queues", "watch", "short", folder=folder, **environment))
    assert server.url
    site.add_camera(camera.url)
    (stop_id, *_), *_ = wait_for(site.stops)
    wait_for(lambda: site.rows(f"SELECT 1 FROM events_finding WHERE event_id = {stop_id} AND footage != ''"))
    gaps = len(site.outages())
    for process in [*server.children(), server.process]:
        process.kill()
    server.process.wait()

    with serve("--queues", "watch", "short", folder=folder, **environment) as again:
        site.resumes("The embedded server is killed", gaps, "unwatched")
        site.watches_on(15)
        wait_for(lambda: site.stops()[0][2] == "confirmed")
    assert again.process.wait() == 0
    assert [(event_id, phase != "ended") for event_id, phase, _ in site.stops()] == [(stop_id, True)]
    # A clean stop hands the camera back, and says that nobody watches it.
    assert site.rows("SELECT leased_until FROM jobs_job WHERE kind = 'watch_camera'") == [(None,)]
    assert site.rows("SELECT cause FROM cameras_outage WHERE ended_at IS NULL") == [("Its worker was stopped.",)]
    assert site.rows("SELECT count(*) FROM cameras_savedscene") == [(1,)]
    assert site.rows("SELECT sum(vehicles) FROM cameras_minute")[0][0] > 0
    return site.recoveries_s
