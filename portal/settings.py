"""Settings, all from the environment. docs/operating.md lists the variables."""

import contextlib
import os
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from csp.constants import NONE, SELF, UNSAFE_INLINE

from portal import paths
from portal.accounts.settings import *  # noqa: F403
from portal.accounts.settings import SOCIAL_APPS
from portal.errors import Refusal
from portal.stores.choice import storage_for

django_stubs_ext.monkeypatch()
env = environ.Env()


def _number(name: str, default: float, least: float = 0) -> float:
    with contextlib.suppress(ValueError):
        if least <= (value := float(os.environ.get(name) or default)) <= 100_000:
            return value
    raise Refusal(f"{name} must be a number from {least} to 100000.")


DATA_DIR = paths.data_dir()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

DEBUG = env.bool("REXBENCH_DEBUG", default=False)
DEMO = env.bool("REXBENCH_DEMO", default=False)
SECRET_KEY = env.str("REXBENCH_SECRET_KEY", default="") or paths.secret_key(DATA_DIR)

# The address that visitors type, when the site stands behind a reverse proxy.
PUBLIC_URL = env.str("REXBENCH_PUBLIC_URL", default="").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
        raise Refusal("Write REXBENCH_PUBLIC_URL as https://HOST, with no path.")
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
    if _public.scheme == "https":
        SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
        SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
        SECURE_SSL_REDIRECT, SECURE_SSL_HOST = True, _public.netloc
        SECURE_REDIRECT_EXEMPT = ["^healthz", "^metrics$"]  # Monitors ask from behind the proxy.
        SECURE_HSTS_SECONDS = 365 * 24 * 3600
        SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = env.bool(
            "REXBENCH_HSTS_SUBDOMAINS", default=False
        )
        # Without this, everyone behind the proxy would share one rate limit.
        ALLAUTH_TRUSTED_PROXY_COUNT = 1

INSTALLED_APPS = [
    "portal",
    "portal.accounts",
    "portal.tasks",
    "portal.submissions",
    "portal.drafts",
    "portal.staff",
    "leaderboard",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    *SOCIAL_APPS,
    "django_htmx",
    "django_rq",
    "ninja",
]

MIDDLEWARE = [
    "leaderboard.middleware.public_cache",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "portal.operations.outages.OutageMiddleware",
]

# The top layer owns the root, so that imports go one way.
ROOT_URLCONF = "leaderboard.urls"
WSGI_APPLICATION = "portal.wsgi.application"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [paths.ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

_database: dict[str, Any]
if env.str("DATABASE_URL", default=""):
    _database = env.db_url("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "db.sqlite3"}
if "sqlite" in _database["ENGINE"]:
    # A deferred transaction that starts to write fails at once if another writer is active;
    # an immediate one waits its turn.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        # Each thread has a connection, whose caches would cost a web worker 2 MB. The kernel
        # caches the file for all of them.
        "cached_statements": 8,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA cache_size=-256",
    }
else:
    # A frozen worker must not hold everyone's lock, nor a silent network hold a worker.
    _database["OPTIONS"] = {
        "options": "-c idle_in_transaction_session_timeout=15s",
        "connect_timeout": 10,
        "tcp_user_timeout": 30_000,
        **_database.get("OPTIONS", {}),
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Rate limits live here. In the database they are shared by all web workers and outlast Redis.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "portal_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

REDIS_URL = env.str("REDIS_URL", default="")
REDIS_SOCKET = paths.redis_socket(DATA_DIR)
RQ_QUEUES = {
    "evaluations": {
        **({"URL": REDIS_URL} if REDIS_URL else {"UNIX_SOCKET_PATH": str(REDIS_SOCKET), "DB": 0}),
        "SERIALIZER": "rq.serializers.JSONSerializer",
    }
}
LEASE_SECONDS = _number("REXBENCH_LEASE_SECONDS", 40, least=0.1)
KEEP_DRAFTS_DAYS = _number("REXBENCH_KEEP_DRAFTS_DAYS", 30)
KEEP_OUTPUT_DAYS = _number("REXBENCH_KEEP_OUTPUT_DAYS", 365)
METRICS_TOKEN = env.str("REXBENCH_METRICS_TOKEN", default="").strip()

MEDIA_ROOT = DATA_DIR / "files"
STORAGES = {
    "default": storage_for(os.environ),
    "staticfiles": {"BACKEND": "portal.staticfiles.Storage"},
}
DATA_UPLOAD_MAX_NUMBER_FILES = 20_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 21_000
DATA_UPLOAD_MAX_MEMORY_SIZE = 8_000_000  # The paths of that many files.
STATIC_URL = "/static/"
STATIC_ROOT = DATA_DIR / "static"
STATICFILES_DIRS = [paths.ASSETS / "static"]
STATICFILES_FINDERS = [
    "django.contrib.staticfiles.finders.FileSystemFinder",
    "django.contrib.staticfiles.finders.AppDirectoriesFinder",
    "portal.staticfiles.PlotlyFinder",
]
WHITENOISE_KEEP_ONLY_HASHED_FILES = True

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        # Plotly styles its charts inline, and exports images through data: and blob: URLs.
        "style-src": [SELF, UNSAFE_INLINE],
        "img-src": [SELF, "data:", "blob:"],
        "base-uri": [NONE],
        # Browsers check the redirect after a form too, and signing in with GitHub is one.
        "form-action": [SELF, "https://github.com/login/"],
        "frame-ancestors": [NONE],
        "object-src": [NONE],
    }
}

if env.str("EMAIL_URL", default=""):
    vars().update(env.email_url("EMAIL_URL"))
else:
    EMAIL_BACKEND = "django.core.mail.backends.console.EmailBackend"
EMAIL_TIMEOUT = 20
DEFAULT_FROM_EMAIL = env.str("REXBENCH_FROM_EMAIL", default="rexbench@localhost")

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"line": {"format": "%(asctime)s %(message)s", "datefmt": "%Y-%m-%d %H:%M:%S"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "portal": {"level": "INFO"},
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
    },
}
