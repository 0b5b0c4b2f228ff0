"""Settings. Whatever a host may change is an environment variable, listed in docs/settings.md."""

import socket
from datetime import timedelta
from pathlib import Path

import platformdirs
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from eldfall import environment
from eldfall.secret import get_or_create_secret_key

# A wheel carries templates and fixtures inside this package; a checkout has them beside it.
_PACKAGE_DIR = Path(__file__).resolve().parent
_CONTENT_DIR = _PACKAGE_DIR if (_PACKAGE_DIR / "templates").is_dir() else _PACKAGE_DIR.parent
EDITIONS_DIR = _CONTENT_DIR / "fixtures"

DATA_DIR = Path(environment.get_string("ELDFALL_DATA_DIR") or platformdirs.user_data_dir("eldfall"))
DATA_DIR = DATA_DIR.expanduser().resolve()
try:
    DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    SECRET_KEY = environment.get_string("ELDFALL_SECRET_KEY") or get_or_create_secret_key(
        DATA_DIR / "secret-key"
    )
except OSError as error:
    raise ImproperlyConfigured(
        f"Cannot use the data folder {DATA_DIR}: {error.strerror}. Set ELDFALL_DATA_DIR."
    ) from error

DEBUG = environment.get_string("ELDFALL_DEBUG") == "1"

_site_url = environment.get_site_url()
SITE_URL = _site_url.geturl()
ALLOWED_HOSTS = [".localhost", "127.0.0.1", "[::1]"]
ALLOWED_HOSTS += environment.get_string("ELDFALL_HOSTS").replace(",", " ").split()
if _site_url.hostname:
    ALLOWED_HOSTS.append(
        f"[{_site_url.hostname}]" if ":" in _site_url.hostname else _site_url.hostname
    )
    CSRF_TRUSTED_ORIGINS = [SITE_URL.lower()]
else:
    # Names that an outsider cannot resolve to this machine. `address_middleware` adds IP addresses.
    # "testserver" is the host that Django's test client sends.
    ALLOWED_HOSTS += [socket.gethostname(), ".local", "testserver"]

PROXIES = environment.get_integer("ELDFALL_PROXIES", 1 if _site_url.scheme == "https" else 0)
if PROXIES:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
if _site_url.scheme == "https":
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = _site_url.netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 365 * 24 * 60 * 60
    SECURE_HSTS_INCLUDE_SUBDOMAINS = True
    # Removal from browsers' preload list takes months, so hstspreload.org requires an opt-in.
    SECURE_HSTS_PRELOAD = environment.get_string("ELDFALL_HSTS_PRELOAD") == "1"
    SILENCED_SYSTEM_CHECKS = ["security.W021"]

RATE_FACTOR = environment.get_integer("ELDFALL_RATE_FACTOR", 1)
MOST_PHOTOS = environment.get_integer("ELDFALL_MOST_PHOTOS", 20_000)
# A 1 MB party is up to three times that once URL-encoded.
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 2**20
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

_mail_config = environment.get_mail_config()
SENDS_MAIL = bool(_mail_config["host"])
EMAIL_BACKEND = "builder.hosting.mail.EmailBackend"
EMAIL_HOST, EMAIL_PORT = _mail_config["host"], _mail_config["port"]
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = _mail_config["user"], _mail_config["password"]
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail_config["scheme"] == "smtp", _mail_config["scheme"] == "smtps"
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = environment.get_string("ELDFALL_MAIL_FROM") or f"eldfall@{_site_url.hostname}"

INSTALLED_APPS = [
    "builder.commands",
    "builder.api",
    "builder.site",
    "builder.check",
    "builder.editions",
    "builder.my_account",
    "builder.odds",
    "builder.play",
    "builder.events.rounds",
    "builder.browse",
    "builder.events",
    "builder.reviews",
    "builder.parties",
    "builder.photos",
    "builder.guards",
    "builder.printing",
    "builder.catalogue",
    "builder.accounts",
    "django.contrib.admin.apps.SimpleAdminConfig",  # urls.py loads it, so commands need not
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    # Django's handler takes media types from the Windows registry.
    "whitenoise.runserver_nostatic",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "rest_framework",
]

MIDDLEWARE = [
    "csp.middleware.CSPMiddleware",
    "builder.guards.middleware.address_middleware",
    "django.middleware.security.SecurityMiddleware",
    "builder.hosting.middleware.StaticFilesMiddleware",
    "builder.hosting.middleware.compression_middleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "builder.guards.middleware.trailing_slash_middleware",
    "builder.guards.middleware.BacklogMiddleware",
    "builder.guards.middleware.ErrorResponseMiddleware",
    "builder.guards.middleware.body_size_middleware",
    # This must wrap all middleware that sets cookies.
    "builder.guards.idempotency.idempotency_middleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "builder.accounts.guests.guest_cookie_middleware",
    "axes.middleware.AxesMiddleware",
    "builder.guards.storage.storage_middleware",
    "builder.guards.middleware.RateLimitMiddleware",
]

ROOT_URLCONF = "eldfall.urls"
WSGI_APPLICATION = "eldfall.wsgi.application"
APPEND_SLASH = False
CSRF_FAILURE_VIEW = "builder.guards.errors.handle_csrf_failure"

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_CONTENT_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            # Replaces `truncatechars` with one that cuts no number.
            "builtins": ["builder.catalogue.templatetags.catalogue_tags"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]

DATABASES = {"default": environment.get_database_config(DATA_DIR)}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "my_account:login"
LOGIN_REDIRECT_URL = "parties:list"
SESSION_COOKIE_AGE = 90 * 24 * 60 * 60
PASSWORD_RESET_TIMEOUT = 2 * 60 * 60
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
# Name and address together: a venue's players share one address, and anyone can type a name.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=10)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_USERNAME_CALLABLE = "builder.accounts.services.get_attempted_username"
AXES_LOCKOUT_CALLABLE = "builder.my_account.views.render_lockout_response"
AXES_SENSITIVE_PARAMETERS = ["new_password1", "new_password2", "email"]
AXES_DISABLE_ACCESS_LOG = True
AXES_VERBOSE = False
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"

LANGUAGE_CODE = "en-gb"
TIME_ZONE = "UTC"
USE_I18N = False

STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "builder.hosting.storage.VersionedStorage"},
}

CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "font-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": [],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "builder.api.base.handle_api_exception",
    "UNAUTHENTICATED_USER": None,
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Eldfall",
    "DESCRIPTION": "An unofficial judge and printer for Eldfall Chronicles parties.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"dated": {"format": "[%(asctime)s] %(message)s"}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "level": "ERROR", "formatter": "dated"}
    },
    "root": {"handlers": ["stderr"]},
    # A rejected request gets an explanation. It is not a server error, so no traceback is logged.
    "loggers": {"django.security": {"level": "CRITICAL"}},
}
