"""Finding a detector's weights, and fetching them once if they are not here."""

import glob
import hashlib
import logging
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from filelock import FileLock

from inference.detectors.privacy import switch_off_telemetry
from inference.errors import DetectorUnavailableError

logger = logging.getLogger(__name__)

HUB_PREFIX = "hf:"
# Where Ultralytics' own downloader looks. It is not used, as it imports torch and retries for minutes.
ULTRALYTICS_RELEASE_URL = "https://github.com/ultralytics/assets/releases/download/v8.4.0"
_TIMEOUT_S = 5
_ULTRALYTICS_NAME = re.compile(r"yolov?\d+[a-z0-9-]*(\.pt)?")
_HUB_ID = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


@dataclass(frozen=True, slots=True)
class Weights:
    """`path` is a file for Ultralytics and a folder for Transformers. `fetch` writes it to the path it is given."""

    name: str
    path: Path
    fetch: Callable[[Path], None] | None = None

    def ensure(self) -> None:
        if self.fetch:
            make_once(self.path, self.fetch)

    def digest(self) -> str:
        files = [self.path] if self.path.is_file() else sorted(filter(Path.is_file, self.path.iterdir()))
        digest = hashlib.sha256()
        for path in files:
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]


def find_weights(name: str, models_dir: Path) -> Weights:
    """Where the weights that `name` means are, or will be. Uses no network."""
    if name.startswith(HUB_PREFIX):
        model_id = name.removeprefix(HUB_PREFIX)
        folder = Path(model_id).expanduser()
        if (folder / "config.json").is_file():
            return Weights(HUB_PREFIX + folder.resolve().name, folder)
        if not _HUB_ID.fullmatch(model_id):
            raise DetectorUnavailableError("it is neither a model id nor a folder with a config.json")
        return Weights(name, models_dir / f"hf--{model_id.replace('/', '--')}", lambda to: _fetch_hub(model_id, to))
    for path in (Path(name).expanduser(), models_dir / name):
        if path.is_file():
            return Weights(path.name, path)
    if not _ULTRALYTICS_NAME.fullmatch(name):
        raise DetectorUnavailableError("there is no such file, and it is not the name of an Ultralytics YOLO model")
    file_name = f"{name.removesuffix('.pt')}.pt"
    return Weights(file_name, models_dir / file_name, lambda to: _fetch_release(file_name, to))


def make_once(path: Path, make: Callable[[Path], None]) -> None:
    """Has one process `make` the file or folder, which appears whole or not at all."""
    if path.exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if path.exists():
            return
        prefix = f".{path.name}.partial-"
        for left_by_a_kill in path.parent.glob(f"{glob.escape(prefix)}*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=prefix) as scratch:
            draft = Path(scratch) / path.name
            make(draft)
            draft.rename(path)


def _fetch_release(file_name: str, to: Path) -> None:
    logger.info("Downloading the detector %s.", file_name)
    try:
        with urlopen(f"{ULTRALYTICS_RELEASE_URL}/{file_name}", timeout=_TIMEOUT_S) as reply, to.open("wb") as file:
            shutil.copyfileobj(reply, file)
    except (OSError, HTTPException) as error:
        raise DetectorUnavailableError(f"it could not be downloaded ({error})") from error
    # A proxy's sign-in page or a dropped connection must not be kept as the model.
    if not zipfile.is_zipfile(to):
        raise DetectorUnavailableError("it could not be downloaded (the reply was not a whole model file)")


def _fetch_hub(model_id: str, to: Path) -> None:
    logger.info("Downloading the detector %s%s.", HUB_PREFIX, model_id)
    switch_off_telemetry()
    from huggingface_hub import snapshot_download

    try:
        # Safetensors only: other weights are pickles, which can run code.
        snapshot_download(model_id, local_dir=to, allow_patterns=["*.json", "*.safetensors"], etag_timeout=_TIMEOUT_S)
    except Exception as error:  # The client passes on its HTTP library's errors, which share no base with its own.
        raise DetectorUnavailableError(f"it could not be downloaded ({first_line(error)})") from error
    if not any(to.glob("*.safetensors")):
        raise DetectorUnavailableError("the model has no safetensors weights")


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
