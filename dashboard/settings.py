"""Django's and Celery's settings. All that differs between installations comes from the environment."""

import hashlib
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any

import environ

from dashboard import addresses, environment, installation, redis_address
from scheduler.model.limits import settable

DATA_DIR = installation.data_dir()
PUBLIC_URL = environment.url(
    "RACKCAST_PUBLIC_URL", r"https?://[\w.:\[\]-]+/*", "https://rackcast.example.org, with no path"
)
PUBLIC_URL = PUBLIC_URL.lower().rstrip("/")
HTTPS = PUBLIC_URL.startswith("https://")
PROXY = environment.proxy("RACKCAST_PROXY") or ("127.0.0.1" if HTTPS else "")
_database_url = environment.url(
    "RACKCAST_DATABASE_URL",
    r"postgres(ql)?://\S*/\S+",
    "postgres://user:password@host/name, with any / ? # or % in the password written as %2F, %3F, %23 or %25",
    extra=("psycopg", "postgresql"),
)
STORAGE_URL = environment.url(
    "RACKCAST_STORAGE_URL", r"s3://[\w.-]+(/[\w./-]*)?", "s3://bucket/prefix", extra=("storages", "s3")
)
_redis = redis_address.read(
    environment.url("RACKCAST_REDIS_URL", r"rediss?://[^/\s?]+(/\d*)?(\?\S*)?", "redis://host:6379/0")
)
REDIS_URL, REDIS_OPTIONS = _redis.url, _redis.timeouts | _redis.tls
MAX_UPLOAD_MB = settable("RACKCAST_MAX_UPLOAD_MB", 250)
MAX_RUN_SECONDS = settable("RACKCAST_MAX_RUN_SECONDS", 3600)
MAX_RUN_MEMORY_MB = settable("RACKCAST_MAX_RUN_MEMORY_MB", 4096)
MAX_SWEEP_RUNS = settable("RACKCAST_MAX_SWEEP_RUNS", 500)
MAX_USER_RUNS = settable("RACKCAST_MAX_USER_RUNS", 2000)
MAX_USER_STORAGE_MB = settable("RACKCAST_MAX_USER_STORAGE_MB", 51_200)
BIN_DAYS = settable("RACKCAST_BIN_DAYS", 30, most=36_500)
CONCURRENCY = settable("RACKCAST_CONCURRENCY", 2, most=1024)
OPEN_SIGN_UP = environment.flag("RACKCAST_OPEN_SIGN_UP")

_key_file = installation.key_file()
SECRET_KEY = environment.key("RACKCAST_SECRET_KEY") or (_key_file.read_text() if _key_file.exists() else "")
ALLOWED_HOSTS = addresses.allowed_hosts(environment.text("RACKCAST_HOST") or "127.0.0.1", PUBLIC_URL)

INSTALLED_APPS = [
    "dashboard.accounts",
    "dashboard.api",
    "dashboard.editor",
    "dashboard.library",
    "dashboard.runs",
    "dashboard.studies",
    "dashboard.telemetry",
    "axes",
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
    "dashboard.operations.health.middleware",
    "dashboard.operations.trouble.Middleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "dashboard.turns.middleware",
    "csp.middleware.CSPMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "dashboard.once.middleware",
    "dashboard.accounts.middleware.closed_by_default",
    "dashboard.accounts.in_project.middleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "dashboard.urls"

DATABASES: dict[str, Any] = {
    "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "rackcast.sqlite3"}
}
if _database_url:
    DATABASES["default"] = environ.Env.db_url_config(_database_url)
    DATABASES["default"].setdefault("OPTIONS", {}).setdefault("connect_timeout", 5)
else:
    # A transaction that takes the write lock at once waits its turn; one that upgrades later fails.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
    }
DATABASES["default"] |= {"CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

MEDIA_ROOT = DATA_DIR / "files"
STORAGES: dict[str, Any] = {
    "default": {"BACKEND": "dashboard.operations.folder.Folder", "OPTIONS": {"allow_overwrite": True}},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if STORAGE_URL:
    _bucket, _, _prefix = STORAGE_URL.removeprefix("s3://").partition("/")
    STORAGES["default"] = {
        "BACKEND": "dashboard.operations.bucket.Bucket",
        "OPTIONS": {"bucket_name": _bucket, "location": _prefix.strip("/")},
    }

CACHES: dict[str, Any] = {
    "default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"},
    "workers": {
        "BACKEND": "django.core.cache.backends.filebased.FileBasedCache",
        "LOCATION": DATA_DIR / "workers",
    },
}
if REDIS_URL:
    CACHES["workers"] = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "rackcast-workers",
        "OPTIONS": REDIS_OPTIONS,
    }

# The wheel carries templates, static and the manual inside the package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
ASSETS = _package if (_package / "templates").is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
                "dashboard.accounts.projects.in_every_page",
            ],
            "builtins": ["django.templatetags.static", "dashboard.templatetags"],
        },
    }
]
# The address changes with the files, so browsers keep them without asking, and never meet old scripts.
_static = [path.read_bytes() for path in sorted((ASSETS / "static").rglob("*.*"))]
_static += [version(name).encode() for name in ("plotly", "django-ace", "django-htmx", "django-ninja")]
STATIC_URL = f"/static/{hashlib.sha256(b''.join(_static)).hexdigest()[:10]}/"
STATICFILES_DIRS = [ASSETS / "static", ("plotly", str(files("plotly") / "package_data"))]
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = True  # Finds each file when asked, and does not list thousands at start-up.
WHITENOISE_MAX_AGE = 365 * 86_400

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{rule}Validator"}
    for rule in ("MinimumLength", "CommonPassword", "UserAttributeSimilarity")
]
LOGIN_URL, LOGIN_REDIRECT_URL = "accounts:sign-in", "home"
PASSWORD_RESET_TIMEOUT = 86_400
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = 0.25  # Hours.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]  # As a pair, so that nobody can lock others out.
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_SENSITIVE_PARAMETERS = ["username"]  # It may be a misplaced password. The log does name the address.
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
# Browsers share cookies between ports, so each installation names its own.
_installation = hashlib.sha256(f"cookies {SECRET_KEY}".encode()).hexdigest()[:8]
SESSION_COOKIE_NAME = f"rackcast-{_installation}"
CSRF_COOKIE_NAME = f"rackcast-csrf-{_installation}"
SESSION_COOKIE_AGE = 365 * 86_400
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_SECONDS = 365 * 86_400 if HTTPS else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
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
CELERY_BROKER_TRANSPORT_OPTIONS = {
    # An acknowledgement that Redis misses while it restarts would cost the worker a place for good.
    "ack_emulation": False,
    "max_retries": 0,  # A page never waits for Redis to return.
    **_redis.timeouts,
}
CELERY_BROKER_USE_SSL = _redis.tls
CELERY_TASK_DEFAULT_QUEUE = "rackcast"  # Other applications on the same Redis have the default one.
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_ACKS_LATE = True
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # The worker sends a lost message again.
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
