"""Media in and out of Django's storage, which is a folder or an S3 bucket."""

import hashlib
import logging
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path, PurePath

from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models.fields.files import FieldFile

from events import scratch, services
from events.models import Finding
from jobs.errors import TransientError
from jobs.leases import Lease

logger = logging.getLogger(__name__)

FAILURES = (OSError, Boto3Error, BotoCoreError, ClientError)


class StorageError(TransientError):
    pass


@contextmanager
def failing_as(sentence: str) -> Iterator[None]:
    try:
        yield
    except FAILURES as error:
        logger.warning("%s: %s", sentence, error)
        raise StorageError(f"{sentence} ({getattr(error, 'strerror', None) or type(error).__name__}).") from error


def free_bytes() -> int | None:
    """Of the media's disk. A bucket has no such limit."""
    if settings.S3_BUCKET:
        return None
    return shutil.disk_usage(settings.MEDIA_ROOT if Path(settings.MEDIA_ROOT).exists() else settings.DATA_DIR).free


def check_room(size_bytes: int) -> None:
    """The database may share the disk, so media never takes its last part: a full disk costs evidence, not alerts."""
    if (free := free_bytes()) is not None and free - size_bytes < settings.DISK_RESERVE_BYTES:
        raise StorageError("The disk is too full for this file. Free some space, or shorten the retention.")


def can_receive(size_bytes: int) -> bool:
    """Django writes a body to this machine twice, whatever the storage: as it arrives, and as it is parsed."""
    return shutil.disk_usage(settings.FILE_UPLOAD_TEMP_DIR).free - 2 * size_bytes >= settings.DISK_RESERVE_BYTES


@contextmanager
def attaching(
    finding: Finding, files: Mapping[str, tuple[str, bytes]], lease: Lease | None = None
) -> Iterator[Finding]:
    """Store each field's (name's ending, content), then yield the row to be changed in the same write.

    The files go first and outside the transaction, in which a slow storage would hold up every alert.
    """
    check_room(sum(len(content) for _, content in files.values()))
    stem = f"evidence/{finding.event.created_at:%Y/%m/%d}/{finding.event.key}-{finding.category}"
    names, grown_bytes = {}, 0
    with failing_as("The evidence could not be stored"):
        for field, (ending, content) in files.items():
            with suppress(FileNotFoundError):
                grown_bytes -= old.size if (old := getattr(finding, field)) else 0
            # An attempt that died before its commit may have left this file.
            default_storage.delete(f"{stem}-{ending}")
            names[field] = default_storage.save(f"{stem}-{ending}", ContentFile(content))
            grown_bytes += len(content)
    try:
        with lease.fenced() if lease else nullcontext(), services.changing(finding.pk) as row:
            for field, name in names.items():
                if getattr(row, field).name != name:
                    services.delete_file_on_commit(getattr(row, field).name)
                setattr(row, field, name)
            row.evidence_bytes = max(row.evidence_bytes + grown_bytes, 0)
            yield row
    except Finding.DoesNotExist:
        # It was erased meanwhile, and no sweep would ever find these.
        for name in names.values():
            default_storage.delete(name)
        raise


@contextmanager
def local_path(file: FieldFile, *, private: bool = False) -> Iterator[Path]:
    """FFmpeg needs a file on this machine. A `private` one is always a copy, so its original may be replaced.

    Any other is fetched from a bucket once for all the jobs that need it at about the same time.
    """
    if not (settings.S3_BUCKET or private):
        yield Path(file.path)
        return
    name = file.name or ""
    with scratch.folder() if private else scratch.shared_folder(hashlib.sha256(name.encode()).hexdigest()) as folder:
        path, part = folder / PurePath(name).name, folder / ".part"
        with failing_as("The video could not be fetched from the storage"), scratch.locked(folder / ".fetching"):
            if not path.exists():
                _fetch(file, part)
                part.rename(path)
        yield path


def _fetch(file: FieldFile, path: Path) -> None:
    with file.open("rb"), path.open("wb") as copy:
        if settings.S3_BUCKET:
            # Reading it would first spool all of it to the system's temporary folder, which is often small.
            file.file.obj.download_fileobj(copy)
        else:
            shutil.copyfileobj(file, copy)
