"""Django's and Celery's settings. All that differs between installations comes from the environment."""

import hashlib
import re
from importlib.resources import files
from pathlib import Path

import environ
from django.core.exceptions import ImproperlyConfigured

from dashboard import addresses, installation

env = environ.Env()


def _positive(name: str, default: int) -> int:
    text = env.str(name, "").strip() or str(default)
    if not text.isdecimal() or not int(text):
        raise ImproperlyConfigured(f"{name} is {text!r}; it must be a whole number above 0")
    return int(text)


DATA_DIR = installation.data_dir()
PUBLIC_URL: str = env.str("RACKCAST_PUBLIC_URL", "").rstrip("/")
if PUBLIC_URL and not re.fullmatch(r"https?://[^/?#\s]+", PUBLIC_URL):
    raise ImproperlyConfigured("RACKCAST_PUBLIC_URL must be like https://rackcast.example.org, with no path")
REDIS_URL: str = env.str("RACKCAST_REDIS_URL", "")
MAX_UPLOAD_MB = _positive("RACKCAST_MAX_UPLOAD_MB", 250)
MAX_RUN_SECONDS = _positive("RACKCAST_MAX_RUN_SECONDS", 3600)
MAX_RUN_MEMORY_MB = _positive("RACKCAST_MAX_RUN_MEMORY_MB", 4096)
CONCURRENCY = _positive("RACKCAST_CONCURRENCY", 2)
DEBUG = env.bool("RACKCAST_DEBUG", False)

_key_file = installation.key_file()
SECRET_KEY = env.str("RACKCAST_SECRET_KEY", "") or (_key_file.read_text() if _key_file.exists() else "")
ALLOWED_HOSTS = addresses.allowed_hosts(env.str("RACKCAST_HOST", "127.0.0.1"), PUBLIC_URL)

INSTALLED_APPS = [
    "dashboard.accounts",
    "dashboard.api",
    "dashboard.editor",
    "dashboard.library",
    "dashboard.runs",
    "dashboard.studies",
    "dashboard.telemetry",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django_ace",
    "django_htmx",
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "dashboard.accounts.middleware.closed_by_default",
]
ROOT_URLCONF = "dashboard.urls"

DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "rackcast.sqlite3"}}
if _database_url := env.str("RACKCAST_DATABASE_URL", ""):
    DATABASES["default"] = env.db_url_config(_database_url)
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    # A transaction that takes the write lock at once waits its turn; one that upgrades later fails.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
MEDIA_ROOT = DATA_DIR / "files"

# The wheel carries templates and static inside the package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.static", "dashboard.templatetags"],
        },
    }
]
STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = True  # Finds each file when asked, and does not list thousands at start-up.
WHITENOISE_MAX_AGE = 0  # Browsers ask whether a file changed, so an upgrade never meets old scripts.

AUTH_USER_MODEL = "accounts.User"
# Browsers share cookies between ports, so each installation names its own.
_installation = hashlib.sha256(f"cookies {SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"rackcast-{_installation}"
SESSION_COOKIE_AGE = 365 * 86_400
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https://")
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'self'"],
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "base-uri": ["'none'"],
        "form-action": ["'self'"],
        "frame-ancestors": ["'none'"],
    }
}
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20  # The editor posts a whole file as one field.
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

USE_I18N = False
TIME_ZONE = "UTC"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {message}", "style": "{"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "dashboard": {"level": "INFO"},
        "django": {"handlers": [], "level": "ERROR"},  # A warning for each 404 would log share tokens.
        "waitress.queue": {"level": "ERROR"},
    },
}

CELERY_BROKER_URL = REDIS_URL
CELERY_BROKER_TRANSPORT = None if REDIS_URL else "dashboard.runs.broker:Transport"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # The worker sends a lost message again.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
