"""Fixtures for the Django side."""

import socket
import threading

import pytest
import uvicorn
from django.core.files.base import ContentFile

from cameras.models import Camera, Clip
from tests.support.processes import PASSWORD, wait_for


@pytest.fixture
def user(transactional_db, django_user_model, settings, tmp_path):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    settings.MEDIA_ROOT = tmp_path / "media"
    return django_user_model.objects.create_user("operator", password=PASSWORD, role="administrator")


@pytest.fixture
def signed_in(client, user):
    client.force_login(user)
    return client


@pytest.fixture
def clip(user):
    """A clip of a minute whose analysis is under way. Its file is not video."""
    file = ContentFile(b"not video", "road.mp4")
    return Clip.objects.create(name=file.name, file=file, state=Clip.State.ANALYSING, duration_s=60)


@pytest.fixture
def site(user):
    """The URL of the real ASGI application, served from this process on the tests' database, with no workers."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = uvicorn.Config("vibes_site.asgi:application", interface="asgi3", lifespan="off", log_config=None)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        wait_for(lambda: server.started)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture
def sited_camera(user):
    place = {"road": "A1", "kilometre_post": 12.4, "latitude": 48.5, "longitude": -2.25}
    return Camera.objects.create(name="A1 north", group="north", **place)
