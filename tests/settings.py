"""The product's settings, in a throwaway data folder. `TEST_DATABASE` is sqlite or postgresql."""

import atexit
import os
import shutil
import tempfile

from tests.support.environment import TEST_DATABASE, clean_environment

_clean = clean_environment()
os.environ.clear()
os.environ.update(_clean, HIGHVRAM_HOME=tempfile.mkdtemp(prefix="highvram-test-"))
os.environ["DJANGO_SETTINGS_MODULE"] = (
    __name__  # parallel workers inherit this, and it outranks pytest's setting
)
atexit.register(shutil.rmtree, os.environ["HIGHVRAM_HOME"], ignore_errors=True)
if TEST_DATABASE == "postgresql":
    os.environ["DATABASE_URL"] = "postgresql://postgres@127.0.0.1:1/highvram"  # conftest sets the port

from highvram.settings import *  # noqa: E402, F403
from highvram.settings import DATABASES, HOME  # noqa: E402

DATABASES["default"]["CONN_MAX_AGE"] = 0
if TEST_DATABASE == "sqlite":
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}  # a file, so that threads share it
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every new test client lists every static file
