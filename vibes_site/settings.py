"""Django's settings, from environment variables. docs/settings.md lists them."""

import os
import sys
import warnings
from urllib.parse import urlsplit

import environ

from vibes_site.access_settings import *  # noqa: F403
from vibes_site.paths import data_dir, models_dir
from vibes_site.secret import stored_secret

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
_max_upload_mb = os.environ.get("VIBES_MAX_UPLOAD_MB") or "50000"
if not _max_upload_mb.isdecimal():
    sys.exit(f"VIBES_MAX_UPLOAD_MB must be a whole number of megabytes, not {_max_upload_mb!r}.")
MAX_UPLOAD_BYTES = int(_max_upload_mb) * 10**6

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
USE_I18N = False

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
    _database.setdefault("OPTIONS", {})["pool"] = {"min_size": 1, "max_size": 16, "timeout": 10}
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

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {name: {"level": "INFO"} for name in ("vibes_site", "events", "jobs", "inference")},
}
