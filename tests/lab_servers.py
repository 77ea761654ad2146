"""Real PostgreSQL and Redis on loopback.

`python -m tests.lab_servers COMMAND...` runs a command with both.
"""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import redis

from tests.requirements import program
from tests.services import free_port, wait_until


@contextmanager
def postgres():
    """Yields the URL of a new, empty database."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    binaries = Path(program("initdb", *map(str, debian))).resolve().parent
    # PostgreSQL refuses to run as root.
    owner = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    port, password = free_port(), secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if owner:
            shutil.chown(folder, owner)
        quietly = {"user": owner, "cwd": folder, "stdout": subprocess.DEVNULL}
        create = ["-D", "data", "-U", "lab", "-A", "password", "--pwfile", "password", "-E", "UTF8"]
        subprocess.run([binaries / "initdb", *create, "--no-sync"], check=True, **quietly)
        start = ["-D", "data", "-p", str(port), "-h", "127.0.0.1", "-k", ""]
        server = subprocess.Popen(
            [binaries / "postgres", *start], stderr=subprocess.DEVNULL, **quietly
        )
        url = f"postgres://lab:{password}@127.0.0.1:{port}/postgres"
        try:
            wait_until(lambda: _accepts(url))
            yield url
        finally:
            subprocess.run([binaries / "pg_ctl", "stop", "-D", "data", "-m", "fast"], **quietly)
            server.wait()


def _accepts(url):
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
    return False


class Redis:
    """A server that forgets everything when it is killed."""

    def __init__(self):
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._process = subprocess.Popen(
            [program("redis-server"), *options], stdout=subprocess.DEVNULL
        )
        wait_until(self._answers)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def _answers(self):
        with suppress(redis.ConnectionError), redis.from_url(self.url) as client:
            return client.ping()
        return False

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def lab_servers():
    """Yields the variables that switch Coneloop to both."""
    with postgres() as database_url, Redis() as broker:
        yield {"DATABASE_URL": database_url, "CELERY_BROKER_URL": broker.url}


if __name__ == "__main__":
    with lab_servers() as variables:
        status = subprocess.call(sys.argv[1:], env=os.environ | variables)
    sys.exit(status)
