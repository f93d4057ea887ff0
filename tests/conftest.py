"""Set-up for every test: a temporary data folder, cached models, the shared data, and what a skip means."""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

import django
import pytest
from hypothesis import HealthCheck, settings
from platformdirs import user_cache_path

pytest_plugins = ["tests.support.platform"]

SHARED = Path(__file__).resolve().parents[2] / "shared"
MODELS = user_cache_path("vibes") / "test-models"

settings.register_profile(
    "quick", max_examples=40, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")


def set_up_environment():
    # The developer's own database, detector and VLM must not leak into the tests.
    for name in list(os.environ):
        if name in ("DATABASE_URL", "REDIS_URL") or (name.startswith("VIBES_") and not name.startswith("VIBES_TEST_")):
            del os.environ[name]
    data_dir = Path(tempfile.mkdtemp(prefix="vibes-tests-"))
    atexit.register(shutil.rmtree, data_dir)
    MODELS.mkdir(parents=True, exist_ok=True)
    (data_dir / "models").symlink_to(MODELS)
    os.environ["VIBES_DATA_DIR"] = str(data_dir)
    if url := os.environ.get("VIBES_TEST_DATABASE_URL"):
        os.environ["DATABASE_URL"] = url
    # Here, not in pyproject.toml: pytest-django would read the settings before the lines above had run.
    os.environ["DJANGO_SETTINGS_MODULE"] = "vibes_site.settings"
    django.setup()
    # For the same reason, a pytest that a test starts must not inherit it.
    del os.environ["DJANGO_SETTINGS_MODULE"]


# On import, because the conftest files below this one import models before any hook runs.
set_up_environment()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """CI installs all that the tests need, so a skip there means that something went untested by accident."""
    report = yield
    skipped = report.skipped and not hasattr(report, "wasxfail")
    if skipped and os.environ.get("CI") and not item.get_closest_marker("opt_in"):
        report.outcome = "failed"
        report.longrepr = f"Only tests marked opt_in may skip in CI. {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def models_dir():
    """Downloaded and exported models, kept between runs. The tests' data folder links to it."""
    return MODELS


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the evaluation data in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def yolo_weights(shared):
    return shared / "models" / "yolo11n.pt"
