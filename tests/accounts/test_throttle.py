import pytest
from django.core.cache import cache

from accounts.api.throttle import ForEachHolder
from tests.support.api import keyed


@pytest.fixture
def clock(monkeypatch, settings):
    settings.API_REQUESTS_PER_MINUTE, now_s = 2, [0.0]
    monkeypatch.setattr(ForEachHolder, "timer", lambda self: now_s[0])
    cache.clear()
    yield now_s
    cache.clear()


def statuses(client, number):
    return [client.get("/api/v1/events/").status_code for _ in range(number)]


def test_a_key_over_its_limit_is_told_when_to_come_back(user, clock):
    client = keyed()
    assert statuses(client, 2) == [200, 200]
    clock[0] = 45
    refused = client.get("/api/v1/feeds/datex2.xml")
    assert (refused.status_code, refused["Retry-After"]) == (429, "15")
    assert refused.json() | {"detail": ""} == {"code": "too_many_requests", "detail": "", "errors": {}}
    clock[0] = 60
    assert statuses(client, 3) == [200, 200, 429]


def test_one_runaway_key_holds_up_no_other_key_and_no_operator(signed_in, clock):
    for client in (keyed(), keyed(), signed_in):
        assert statuses(client, 3) == [200, 200, 429]


def test_zero_lifts_the_limit(user, clock, settings):
    settings.API_REQUESTS_PER_MINUTE = 0
    assert statuses(keyed(), 3) == [200] * 3
