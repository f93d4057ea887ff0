"""Where VIBES keeps its files. Imports no Django, so that `vibes analyze` can share the models."""

import os
from pathlib import Path

from platformdirs import user_data_path


def data_dir() -> Path:
    """The database, media, models and generated secret. Whoever writes there creates it."""
    return Path(os.environ.get("VIBES_DATA_DIR") or user_data_path("vibes")).expanduser().absolute()


def models_dir() -> Path:
    return data_dir() / "models"
