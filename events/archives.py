"""A ZIP file in constant memory, with the SHA-256 of each member as it was sent."""

import hashlib
import io
import time
from collections.abc import Iterable
from zipfile import ZipFile, ZipInfo

from django.db.models.fields.files import FieldFile

from events.streaming import Chunks

Member = tuple[str, bytes | FieldFile]


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: bytes) -> int:  # type: ignore[override]
        self._held += data
        return len(data)

    def drain(self) -> bytes:
        data, self._held = bytes(self._held), bytearray()
        return data


def archive(members: Iterable[Member]) -> Chunks:
    """Ends with SHA256SUMS, as `sha256sum --check` reads it."""
    pipe, sums = _Pipe(), ""
    with ZipFile(pipe, "w") as zipped:
        for name, content in members:
            digest = hashlib.sha256()
            with zipped.open(ZipInfo(name, time.gmtime()[:6]), "w", force_zip64=True) as member:
                for chunk in _chunks(content):
                    digest.update(chunk)
                    member.write(chunk)
                    yield pipe.drain()
            sums += f"{digest.hexdigest()}  {name}\n"
        zipped.writestr("SHA256SUMS", sums)
    yield pipe.drain()


def sha256(file: FieldFile) -> str:
    digest = hashlib.sha256()
    for chunk in _chunks(file):
        digest.update(chunk)
    return digest.hexdigest()


def exists(file: FieldFile) -> bool:
    return bool(file.name and file.storage.exists(file.name))


def _chunks(content: bytes | FieldFile) -> Chunks:
    if isinstance(content, bytes):
        yield content
    else:
        with content.open("rb"):
            yield from content.chunks(2**20)
