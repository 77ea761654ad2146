"""The product's own settings, in a passing data folder.

The test database is a real file (or PostgreSQL, with DATABASE_URL), so that servers and workers
started by a test can share it.
"""

import atexit
import gc
import os
import shutil
import tempfile

# The default spends a twentieth of the tests' time on collecting.
gc.set_threshold(100_000)
_folder = tempfile.mkdtemp(prefix="coneloop-test-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["CONELOOP_DATA"] = _folder
# Playwright's synchronous API runs an event loop, which Django would take for async code.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "true"
# Each of pytest-xdist's processes has a database of its own, and so needs its own queues in Redis.
if (_process := os.environ.get("PYTEST_XDIST_WORKER")) and os.environ.get("CELERY_BROKER_URL"):
    _server = os.environ["CELERY_BROKER_URL"].rpartition("/")[0]
    os.environ["CELERY_BROKER_URL"] = f"{_server}/{_process.removeprefix('gw')}"

from backend.settings import *  # noqa: E402, F403
from backend.settings import DATA_FOLDER, DATABASES  # noqa: E402

# Else each new test client would list the whole bundle. Real servers keep the product's setting.
WHITENOISE_AUTOREFRESH = True

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(DATA_FOLDER / "test.sqlite3")}
