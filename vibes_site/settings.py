"""Django's settings, from environment variables. docs/settings.md lists them."""

import os
import sys
import warnings
from datetime import timedelta
from urllib.parse import urlsplit

import environ

from vibes_site.access_settings import *  # noqa: F403
from vibes_site.paths import data_dir, models_dir
from vibes_site.secret import stored_secret


def _whole(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal():
        sys.exit(f"{name} must be a whole number, not {text!r}.")
    return int(text)


DATA_DIR = data_dir()
MODELS_DIR = models_dir()
MEDIA_ROOT = DATA_DIR / "media"
BROKER_DIR = DATA_DIR / "broker"
# Beside the media, so that a finished upload is renamed, not copied, and a small /tmp does not limit its size.
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "uploads"
try:
    for folder in (DATA_DIR, BROKER_DIR, FILE_UPLOAD_TEMP_DIR):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY = os.environ.get("VIBES_SECRET_KEY") or stored_secret(DATA_DIR)
except OSError as error:
    sys.exit(f"Cannot use the data folder {DATA_DIR}: {error.strerror}. Set VIBES_DATA_DIR to a writable folder.")

DETECTOR = os.environ.get("VIBES_DETECTOR") or None
MAX_UPLOAD_BYTES = _whole("VIBES_MAX_UPLOAD_MB", 50_000) * 10**6
DISK_RESERVE_BYTES = _whole("VIBES_DISK_RESERVE_MB", 500) * 10**6
CAMERAS_PER_WORKER = _whole("VIBES_CAMERAS_PER_WORKER", 8)
API_REQUESTS_PER_MINUTE = _whole("VIBES_API_REQUESTS_PER_MINUTE", 6000)
OVERDUE_AFTER = timedelta(seconds=_whole("VIBES_OVERDUE_S", 120))
SECRET_KEY_FALLBACKS = os.environ.get("VIBES_OLD_SECRET_KEYS", "").split()

S3_BUCKET = os.environ.get("VIBES_S3_BUCKET") or None
if S3_BUCKET:
    from botocore.config import Config

    _s3_endpoint = os.environ.get("VIBES_S3_ENDPOINT") or None
    _s3_options = {
        "bucket_name": S3_BUCKET,
        "endpoint_url": _s3_endpoint,
        "location": os.environ.get("VIBES_S3_PREFIX", ""),
        # By default a file that is read is held in memory whole.
        "max_memory_size": 16 * 2**20,
        "client_config": Config(
            connect_timeout=5,
            read_timeout=30,
            retries={"total_max_attempts": 2},
            s3={"addressing_style": "path" if _s3_endpoint else "auto"},
        ),
    }
    STORAGES = {
        "default": {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": _s3_options},
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    }

PUBLIC_URL = os.environ.get("VIBES_PUBLIC_URL", "").rstrip("/")
NAMED_HOSTS = os.environ.get("VIBES_ALLOWED_HOSTS", "").replace(",", " ").split()
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
        sys.exit(f"VIBES_PUBLIC_URL must look like https://vibes.example.org, with no path, not {PUBLIC_URL!r}.")
    NAMED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *NAMED_HOSTS]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
# Cookies ignore ports, so the usual names would clash with other Django sites on the same host.
SESSION_COOKIE_NAME = "vibes_session"
CSRF_COOKIE_NAME = "vibes_csrf"

INSTALLED_APPS = [
    "vibes_site",
    "frontend",
    "events",
    "cameras",
    "accounts",
    "jobs",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_htmx",
    "axes",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "vibes_site.guards.content_security_policy",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "accounts.middleware.SignInRequiredMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "vibes_site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "frontend.context.console",
            ]
        },
    }
]
TIME_ZONE = "UTC"

STATIC_URL = "/static/"
# Served straight from the packages, so that there is no collectstatic step.
WHITENOISE_USE_FINDERS = True
# Under ASGI, Django warns that it reads WhiteNoise's files whole. They are a few kilobytes.
warnings.filterwarnings("ignore", "StreamingHttpResponse must consume synchronous iterators")

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
if os.environ.get("DATABASE_URL"):
    _database = environ.Env.db_url_config(os.environ["DATABASE_URL"])
    if _database.get("ENGINE") != "django.db.backends.postgresql":
        sys.exit("DATABASE_URL must look like postgres://user:password@host/name. Leave it unset to use SQLite.")
    _database["CONN_HEALTH_CHECKS"] = True
    _database["OPTIONS"] = {
        # A short reconnection limit starts the pool's backoff afresh, which would otherwise grow to minutes.
        "pool": {"min_size": 1, "max_size": 16, "timeout": 10, "reconnect_timeout": 5},
        "connect_timeout": 5,
        "tcp_user_timeout": 15_000,
        # A worker that is paused inside a transaction would keep its locks, and so stop every alert.
        "options": "-c idle_in_transaction_session_timeout=10s",
        **_database.get("OPTIONS", {}),
    }
else:
    _database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATA_DIR / "vibes.sqlite3",
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "init_command": "PRAGMA journal_mode=WAL", "timeout": 20},
        # A file, since the tests write from several threads, which an in-memory database does not queue.
        "TEST": {"NAME": DATA_DIR / "test.sqlite3"},
    }
DATABASES = {"default": _database}
REDIS_URL = os.environ.get("REDIS_URL") or None
if REDIS_URL and not REDIS_URL.startswith(("redis://", "rediss://")):
    sys.exit("REDIS_URL must look like redis://:password@host:6379/0. Leave it unset to use the data folder.")

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "incidents"

_log_format = os.environ.get("VIBES_LOG_FORMAT") or "text"
if _log_format not in ("text", "json"):
    sys.exit(f"VIBES_LOG_FORMAT must be text or json, not {_log_format!r}.")
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "text": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"},
        "json": {
            "()": "pythonjsonlogger.json.JsonFormatter",
            "fmt": "%(levelname)s %(name)s %(process)d %(threadName)s %(message)s",
            "rename_fields": {"levelname": "level", "name": "logger", "threadName": "thread"},
            "timestamp": True,
        },
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {name: {"level": "INFO"} for name in ("vibes_site", "events", "cameras", "jobs", "inference")},
}
