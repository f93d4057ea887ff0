from http.client import HTTPConnection

import pytest


def announce(site, path, headers):
    """Sends a POST's headers and none of its body, so only a refusal can answer."""
    connection = HTTPConnection(site.removeprefix("http://"), timeout=60)
    connection.request("POST", path, headers=headers)
    with connection.getresponse() as reply:
        answer = reply.status, reply.read().decode()
    connection.close()
    return answer


@pytest.mark.parametrize(
    ("path", "headers", "status"),
    [
        ("/api/v1/clips/", {"Content-Length": 10**9}, 401),
        ("/sign-in/", {"Content-Length": 10**7}, 413),
        ("/sign-in/", {"Transfer-Encoding": "chunked"}, 411),
    ],
)
def test_a_strangers_large_body_is_refused_unread(site, path, headers, status):
    assert announce(site, path, headers)[0] == status


def test_an_upload_over_the_limit_is_refused_unread(site, signed_in):
    headers = {"Content-Length": 10**11, "Cookie": f"vibes_session={signed_in.cookies['vibes_session'].value}"}
    status, body = announce(site, "/api/v1/clips/", headers)
    assert status == 413
    assert "over the limit of 50000 MB" in body


@pytest.mark.parametrize(
    ("kind", "reserve_bytes", "words"),
    [
        ("application/json", 0, "as multipart/form-data"),
        ("multipart/form-data; boundary=x", 10**18, "disk is too full"),
    ],
)
def test_an_upload_that_would_fill_the_memory_or_the_disk_is_refused_unread(
    site, signed_in, settings, kind, reserve_bytes, words
):
    settings.DISK_RESERVE_BYTES = reserve_bytes
    cookie = f"vibes_session={signed_in.cookies['vibes_session'].value}"
    status, body = announce(site, "/api/v1/clips/", {"Content-Length": 10**7, "Content-Type": kind, "Cookie": cookie})
    assert (status, words in body) == (413, True)


def test_pages_may_load_nothing_from_elsewhere(signed_in):
    assert signed_in.get("/")["Content-Security-Policy"].startswith("default-src 'self';")


def test_an_unknown_host_name_is_refused_with_advice(signed_in):
    reply = signed_in.get("/", headers={"Host": "other.example.org"})
    assert reply.status_code == 400
    assert "VIBES_ALLOWED_HOSTS" in reply.text
