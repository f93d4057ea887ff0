"""Faults of an installation, each as a sentence that says what to do. Quick, and imports nothing else of VIBES's."""

import os
import shlex
import sys
from base64 import urlsafe_b64encode
from hashlib import sha256
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from vibes_site.paths import data_dir

# Other projects use these names too.
PACKAGES = ("frontend", "events", "cameras", "accounts", "jobs", "inference")
_ROOT = Path(__file__).resolve().parents[1]
_PIP = f"{shlex.quote(sys.executable)} -m pip"


def shadowed_package() -> str | None:
    """Another package may come first on the path, or pip may have written its files over ours."""
    recorded = {
        str(file): file.hash.value
        for installed in distributions(name="vibes", path=[str(_ROOT)])
        for file in installed.files or ()
        if file.hash
    }
    for name in PACKAGES:
        ours, spec = _ROOT / name / "__init__.py", find_spec(name)
        wanted = recorded.get(f"{name}/__init__.py")
        if not ours.is_file() or wanted not in (None, _digest(ours)):
            return (
                f"Another package has overwritten VIBES's own {ours.parent}. "
                "Install VIBES again, in a virtual environment of its own."
            )
        if spec and Path(spec.origin or "").resolve() != ours.resolve():
            return (
                f"Another package called {name}, at {spec.origin or next(iter(spec.submodule_search_locations or ()))},"
                " hides VIBES's own. Take it off PYTHONPATH, or install VIBES in a virtual environment of its own."
            )
    return None


def _digest(path: Path) -> str:
    """As a wheel's RECORD writes it."""
    return urlsafe_b64encode(sha256(path.read_bytes()).digest()).rstrip(b"=").decode()


def unwritable_data(*names: str) -> str | None:
    """Whether this user can write, or create, each of those entries of the data folder."""
    for name in names:
        path = data_dir() / name
        nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
        if not os.access(nearest, os.R_OK | os.W_OK | (os.X_OK if os.path.isdir(nearest) else 0)):  # noqa: PTH112
            return (
                f"Cannot use the data folder {data_dir()}: this user may not write to {nearest}. "
                f"Give {data_dir()} and all in it to this user, or set VIBES_DATA_DIR to another folder."
            )
    return None


def broken_opencv(error: ImportError) -> str:
    return (
        f"OpenCV cannot be loaded ({error}). Its desktop build needs libGL, which servers lack. Swap it for the "
        f"headless build:\n\n    {_PIP} uninstall --yes opencv-python opencv-python-headless\n"
        f'    {_PIP} install "opencv-python-headless<6"\n\nOr, on Debian or Ubuntu: apt install libgl1 libglib2.0-0'
    )
