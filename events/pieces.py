"""An upload that arrives in pieces, so that a broken one goes on from where it stopped."""

import hashlib
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files import File
from django.core.files.uploadedfile import UploadedFile

from accounts.access import Access
from accounts.errors import ConflictError
from cameras.models import Camera, Clip
from events import uploads
from events.storage import StorageError, check_room

PIECE_BYTES = 8 * 10**6
KEPT_S = 24 * 3600


class _Assembled(UploadedFile):  # type: ignore[type-arg]
    def temporary_file_path(self) -> str:
        """With this, Django's storage renames the file and does not copy it."""
        assert self.file
        return self.file.name


def begin(access: Access, key: str, size_bytes: int) -> int:
    """How many bytes of it are here already."""
    if size_bytes > settings.MAX_UPLOAD_BYTES:
        limit_mb = settings.MAX_UPLOAD_BYTES // 10**6
        raise ValidationError(f"The file is over the limit of {limit_mb} MB (VIBES_MAX_UPLOAD_MB).")
    path = _path(access, key)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    for other in path.parent.iterdir():
        with suppress(FileNotFoundError):
            if other.stat().st_mtime < time.time() - KEPT_S:
                other.unlink()
    path.touch()
    _check_room(size_bytes - path.stat().st_size)
    return path.stat().st_size


def add(access: Access, key: str, offset: int, piece: "File[Any]") -> int:
    """Written at its offset, so a piece that is sent twice does no harm."""
    path = _path(access, key)
    if not path.exists() or offset > path.stat().st_size:
        raise ConflictError("The server lacks the pieces before this one.")
    if offset + piece.size > settings.MAX_UPLOAD_BYTES:
        raise ValidationError("The file is over the limit (VIBES_MAX_UPLOAD_MB).")
    _check_room(piece.size)
    with path.open("r+b") as file:
        file.seek(offset)
        file.writelines(piece.chunks())
    return offset + piece.size


def finish(
    access: Access,
    key: str,
    name: str,
    size_bytes: int,
    camera: Camera | None = None,
    recorded_at: datetime | None = None,
) -> Clip:
    path = _path(access, key)
    if not path.exists() or path.stat().st_size != size_bytes:
        raise ConflictError("The server does not have the whole file.")
    with path.open("rb") as file:
        clip, _ = uploads.upload(access, _Assembled(file, name, size=size_bytes), camera, recorded_at)
    discard(access, key)
    return clip


def discard(access: Access, key: str) -> None:
    _path(access, key).unlink(missing_ok=True)


def _path(access: Access, key: str) -> Path:
    return settings.DATA_DIR / "pieces" / hashlib.sha256(f"{access.name}\n{key}".encode()).hexdigest()


def _check_room(size_bytes: int) -> None:
    try:
        check_room(size_bytes)
    except StorageError as error:
        raise ValidationError(str(error)) from error
