"""Every default in one place. Operators change them through the environment."""

from pathlib import Path
from urllib.parse import urlsplit

from django.contrib.messages import constants as messages
from django.http.request import split_domain_port
from platformdirs import user_data_path

from automate import data_folder, environment
from automate.core.limits import MAX_BODY_BYTES

PACKAGE_DIR = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout keeps them beside it.
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent

DATA_DIR = data_folder.prepare(environment.read("AUTOMATE_DATA_DIR") or user_data_path("automate"))
SECRET_KEY = environment.read("AUTOMATE_SECRET_KEY") or data_folder.secret_key(DATA_DIR)
PUBLIC_URL = environment.public_url()
PRIVATE_TARGETS = environment.read("AUTOMATE_PRIVATE_TARGETS").replace(",", " ").split()
DATABASES = {"default": environment.database(DATA_DIR)}

DEBUG = False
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
    "scheduler": False,  # It runs beside the pusher instead; see processes/cluster.py.
    "log_level": "WARNING",
}

ASGI_APPLICATION = "automate.web.asgi.application"
ROOT_URLCONF = "automate.web.urls"
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_BODY_BYTES

_public = urlsplit(PUBLIC_URL)
BEHIND_TLS = _public.scheme == "https"
ALLOWED_HOSTS = [split_domain_port(_public.netloc)[0], "localhost", "127.0.0.1", "[::1]"] if PUBLIC_URL else ["*"]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL.removesuffix(":443" if BEHIND_TLS else ":80")] if PUBLIC_URL else []
CSRF_FAILURE_VIEW = "automate.web.errors.stale_form"
CSRF_COOKIE_SECURE = SESSION_COOKIE_SECURE = BEHIND_TLS
SECURE_CROSS_ORIGIN_OPENER_POLICY = "same-origin" if BEHIND_TLS else None  # Browsers log an error for it over HTTP.
if BEHIND_TLS:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 60 * 60
    SILENCED_SYSTEM_CHECKS = [
        "security.W005",  # HSTS for subdomains would shut people out of other sites that are served over HTTP.
        "security.W021",  # Preloading binds the whole domain in every browser, and takes months to undo.
    ]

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
    "automate.web.headers.https_unless_told_otherwise",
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
    "automate.web.fragments.FragmentMiddleware",
    "automate.web.errors.InvalidInputMiddleware",
    "automate.web.api.routing.UnknownCallMiddleware",  # Last, for its `async_capable`.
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
