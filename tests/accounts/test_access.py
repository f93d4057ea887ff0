import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.core.files.base import ContentFile
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from accounts.models import ApiKey, AuditEntry, User
from cameras.models import Clip
from tests.support.api import keyed, report
from tests.support.processes import PASSWORD


def test_a_key_is_hashed_scoped_and_revocable(signed_in):
    made = signed_in.post("/api/v1/keys/", {"name": "Map", "scopes": ["feeds"]}, "application/json").json()
    client = Client(headers={"Authorization": f"Bearer {made['key']}"})
    assert made["key"] not in str([*ApiKey.objects.values(), *AuditEntry.objects.values()])
    paths = ("/api/v1/feeds/events.geojson", "/api/v1/events/", "/")
    assert [client.get(path).status_code for path in paths] == [200, 403, 302]
    signed_in.delete(f"/api/v1/keys/{made['id']}/")
    assert client.get(paths[0]).status_code == 401


def test_five_wrong_passwords_pause_signing_in(client, user):
    for _ in range(5):
        client.post("/sign-in/", {"username": "operator", "password": "wrong"})
    right = {"username": "operator", "password": PASSWORD}
    assert client.post("/sign-in/", right).status_code == 429
    assert client.post("/sign-in/", right, REMOTE_ADDR="127.0.0.2").status_code == 302
    assert AuditEntry.objects.filter(action="session.sign_in_failed", actor="operator").count() >= 5


def test_a_session_cannot_write_without_its_csrf_token(user):
    client = Client(enforce_csrf_checks=True)
    client.force_login(user)
    assert "CSRF" in client.post("/api/v1/cameras/", {"name": "A"}, "application/json").json()["detail"]


def test_the_last_administrator_stays(signed_in, user):
    assert signed_in.patch(f"/api/v1/users/{user.pk}/", {"role": "viewer"}, "application/json").status_code == 409
    assert User.objects.get().role == "administrator"


@pytest.mark.parametrize(
    ("wanted", "status", "content"),
    [("", 200, b"0123456789"), ("2-4", 206, b"234"), ("8-99", 206, b"89"), ("-3", 206, b"789"), ("10-", 416, None)],
)
def test_evidence_is_sent_in_ranges_and_each_download_is_audited(sited_camera, wanted, status, content):
    finding = report(sited_camera).findings.get()
    finding.video.save("a.mp4", ContentFile(b"0123456789"))
    reply = keyed("viewer").get(f"/api/v1/evidence/{finding.pk}/video.mp4", headers={"Range": f"bytes={wanted}"})
    assert (reply.status_code, content and reply.getvalue()) == (status, content)
    assert AuditEntry.objects.filter(action="evidence.download").count() == bool(content)


def test_an_upload_with_the_same_idempotency_key_is_stored_once(user):
    client, headers = keyed("operator"), {"Idempotency-Key": "one"}
    replies = [
        client.post("/api/v1/clips/", {"file": SimpleUploadedFile("a.mp4", data)}, headers=headers)
        for data in (b"same", b"same", b"other")
    ]
    assert ([reply.status_code for reply in replies], Clip.objects.count()) == ([201, 200, 409], 1)


@pytest.fixture
def through_provider(settings, client, user):
    """Signs in through an identity provider on loopback, whose token has the given claims."""
    key, answer = rsa.generate_private_key(65537, 2048), {}
    answer["keys"] = [jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True) | {"kid": "1"}]

    class Provider(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

        do_POST = do_GET  # noqa: N815

    def sign_in(**claims):
        query = parse_qs(urlsplit(client.get("/oidc/start/").url).query)
        usual = {"iss": url, "aud": "vibes", "sub": "7", "nonce": query["nonce"][0], "exp": time.time() + 600}
        token = jwt.encode(usual | {"roles": ["vibes-viewer"]} | claims, key, "RS256", {"kid": "1"})
        answer.update(id_token=token, access_token="a", sub="7", preferred_username="operator")
        client.get("/oidc/callback/", {"code": "c", "state": query["state"][0]})
        return client.get("/").status_code == 200

    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        settings.OIDC_ISSUER = url = f"http://127.0.0.1:{server.server_port}"
        for name in ("AUTHORIZATION", "TOKEN", "USER", "JWKS"):
            setattr(settings, f"OIDC_OP_{name}_ENDPOINT", url)
        settings.OIDC_RP_CLIENT_ID, settings.OIDC_RP_CLIENT_SECRET = "vibes", "secret"
        settings.AUTHENTICATION_BACKENDS = [*settings.AUTHENTICATION_BACKENDS, "accounts.oidc.Backend"]
        yield sign_in
        server.shutdown()


def test_the_provider_gives_role_and_groups_and_takes_over_no_local_user(through_provider, client):
    assert through_provider(roles=["vibes-operator", "vibes-group:north"])
    made = User.objects.get(oidc_subject="7")
    assert (made.role, made.camera_groups, User.objects.count()) == ("operator", ["north"], 2)
    User.objects.update(is_active=False)
    assert client.get("/").status_code == 302


@pytest.mark.parametrize("claims", [{"aud": "other"}, {"iss": "other"}, {"exp": 1}, {"nonce": "x"}, {"roles": []}])
def test_a_token_that_is_not_for_us_or_gives_no_role_is_refused(through_provider, claims):
    assert not through_provider(**claims)


@pytest.mark.parametrize("name", ["Jo O'Neill", "ROADS\\jo", "idp|7"])
def test_a_user_from_the_provider_can_be_deactivated_whatever_their_name(through_provider, name):
    assert through_provider(preferred_username=name)
    path = f"/api/v1/users/{User.objects.get(oidc_subject='7').pk}/"
    assert keyed().patch(path, {"is_active": False}, "application/json").json()["is_active"] is False
