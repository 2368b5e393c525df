"""Every default in one place. Operators change them through the environment."""

import sys
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.contrib.messages import constants as messages
from django.http.request import split_domain_port
from platformdirs import user_data_path

from automate import data_folder
from automate.core.limits import MAX_BODY_BYTES

env = environ.Env()

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout keeps them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DATA_DIR = data_folder.prepare(Path(env.str("AUTOMATE_DATA_DIR", "") or user_data_path("automate")))
SECRET_KEY = env.str("AUTOMATE_SECRET_KEY", "") or data_folder.secret_key(DATA_DIR)
PUBLIC_URL = env.str("AUTOMATE_PUBLIC_URL", "").rstrip("/")
PRIVATE_TARGETS = [target.strip() for target in env.list("AUTOMATE_PRIVATE_TARGETS", default=[]) if target.strip()]

DEBUG = False

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db("DATABASE_URL")}
else:
    DATABASES = {
        "default": {
            "ENGINE": "django.db.backends.sqlite3",
            "NAME": data_folder.private_file(DATA_DIR / "automate.sqlite3"),
        }
    }
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "cached_statements": 0,  # A cached statement keeps its last values, which can be many megabytes.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA journal_size_limit=67108864",
    }
else:
    # A frozen process must not keep its row locks, nor a vanished server keep us waiting.
    DATABASES["default"]["OPTIONS"] = {
        "options": "-c idle_in_transaction_session_timeout=20s",
        "connect_timeout": 5,
        "keepalives_idle": 10,
        "keepalives_interval": 5,
        "keepalives_count": 3,
    } | DATABASES["default"].get("OPTIONS", {})
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "automate",
    "django.contrib.admin.apps.SimpleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django_htmx",
    "django_q",
]

Q_CLUSTER = {
    "name": "automate",
    "orm": "default",
    "workers": 3,  # The runner holds one for good.
    "queue_limit": 1,
    "save_limit": -1,
    "catch_up": False,
    "timeout": 300,
    "retry": 330,
    "poll": 1,
    "log_level": "WARNING",
}

ASGI_APPLICATION = "automate.web.asgi.application"
ROOT_URLCONF = "automate.web.urls"
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_BODY_BYTES

_public = urlsplit(PUBLIC_URL.lower())
if PUBLIC_URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    sys.stderr.write("AUTOMATE_PUBLIC_URL must be an address with no path, such as https://automate.example.com.\n")
    sys.exit(2)
BEHIND_TLS = _public.scheme == "https"
ALLOWED_HOSTS = [split_domain_port(_public.netloc)[0], "localhost", "127.0.0.1", "[::1]"] if PUBLIC_URL else ["*"]
CSRF_TRUSTED_ORIGINS = [_public.geturl().removesuffix(":443" if BEHIND_TLS else ":80")] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "automate.web.errors.stale_form"
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = BEHIND_TLS
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin" if BEHIND_TLS else None  # Browsers log an error for it over HTTP.
if BEHIND_TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_HSTS_SECONDS = 30 * 24 * 60 * 60
    # HSTS for subdomains and preloading binds sites that are not ours. web/headers.py does the redirect to HTTPS.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", "security.W008"]

AUTH_USER_MODEL = "automate.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 8}}
]
LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "home"
MESSAGE_TAGS = {messages.ERROR: "danger"}

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django.request": {"level": "ERROR"}},
}

MIDDLEWARE = [
    "automate.web.headers.content_security_policy",
    "django.middleware.security.SecurityMiddleware",
    "automate.web.assets.StaticFilesMiddleware",
    "automate.web.headers.public_address",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "automate.web.access.AccessMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "automate.web.errors.InvalidInputMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "automate.web.navigation.frame",
            ],
            "libraries": {name: f"automate.web.templatetags.{name}" for name in ("approvals", "backtests", "gallery")},
            "builtins": ["automate.web.templatetags.frame", "automate.web.templatetags.values"],
        },
    }
]

STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS_DIR / "static"]
WHITENOISE_USE_FINDERS = True
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "automate.web.assets.Storage"},
}
# These files keep their names across upgrades, so browsers check each with its ETag.
WHITENOISE_MAX_AGE = 0
