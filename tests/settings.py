"""The production settings, with a temporary data directory for the test run."""

import atexit
import os
import shutil
import tempfile

os.environ["ELDFALL_DATA_DIR"] = tempfile.mkdtemp(prefix="eldfall-tests-")
atexit.register(shutil.rmtree, os.environ["ELDFALL_DATA_DIR"], ignore_errors=True)

from eldfall.settings import *  # noqa: E402, F403
from eldfall.settings import DATA_DIR, DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # On disk, so that threads and live servers lock as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
# Otherwise each new test client scans all static files.
WHITENOISE_AUTOREFRESH = True
# Disabled, so that query counts include only the view's queries. The `rate_limit_clock` fixture
# enables the limits.
RATE_FACTOR = 0
