"""The secret that signs sessions and links, made on first use."""

from pathlib import Path

from django.core.management.utils import get_random_secret_key
from filelock import FileLock


def stored_secret(data_dir: Path) -> str:
    path = data_dir / "secret_key"
    # Processes that start together must agree on one secret.
    with FileLock(data_dir / "secret_key.lock"):
        if not path.exists():
            path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(get_random_secret_key())
        return path.read_text().strip()
