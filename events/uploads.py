"""Taking a clip from a user or a key, at most once for each idempotency key."""

import hashlib
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.core.files import File
from django.db import IntegrityError, transaction

from accounts import audit
from accounts.access import Access
from accounts.errors import ConflictError
from accounts.models import Role, Scope
from cameras.models import Camera, Clip
from events import clips
from events.models import UploadReceipt


def upload(
    access: Access, file: "File[Any]", camera: Camera | None = None, recorded_at: datetime | None = None, key: str = ""
) -> tuple[Clip, bool]:
    """The clip, and whether it is new."""
    access.require(Role.OPERATOR, Scope.CLIPS)
    if not access.sees(camera.group if camera else None):
        raise ValidationError({"camera": "Name a camera of your groups, or you could not see the clip afterwards."})
    if camera and camera.synthetic:
        raise ValidationError({"camera": "The demo camera takes no uploads: they would be marked as synthetic."})
    digest = _digest(file, camera, recorded_at) if key else ""
    receipts = UploadReceipt.objects.filter(owner=access.name, key=key)
    if key and (receipt := receipts.first()):
        return _repeated(receipt, digest), False
    clip = clips.add_clip(file, access.user, camera, recorded_at)
    if key:
        try:
            with transaction.atomic():
                receipts.create(owner=access.name, key=key, digest=digest, clip=clip)
        except IntegrityError:
            # A repeat overtook this request.
            clips.remove_clip(clip)
            return _repeated(receipts.get(), digest), False
    audit.record(access, "clip.upload", clip, name=clip.name)
    return clip, True


def _digest(file: "File[Any]", camera: Camera | None, recorded_at: datetime | None) -> str:
    digest = hashlib.sha256(f"{camera and camera.pk} {recorded_at}".encode())
    for chunk in file.chunks():
        digest.update(chunk)
    return digest.hexdigest()


def _repeated(receipt: UploadReceipt, digest: str) -> Clip:
    if receipt.digest != digest:
        raise ConflictError("This Idempotency-Key was used for another upload.")
    return receipt.clip
