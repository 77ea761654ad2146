"""Real Coneloop processes for tests and benchmarks."""

import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import requests

CONELOOP = [sys.executable, "-m", "backend.cli"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, *, timeout_s=120):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout_s} s"
        time.sleep(0.1)
    return value


def shared_environment():
    """Variables that point another process at the running test's database and files."""
    from django.db import connection

    name = connection.settings_dict["NAME"]
    url = f"sqlite:///{name}"
    if connection.vendor == "postgresql":
        url = urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()
    return {"DATABASE_URL": url}


def own_lab(folder):
    """Variables for an embedded lab in a folder of its own."""
    return {"CONELOOP_DATA": str(folder), "DATABASE_URL": "", "CELERY_BROKER_URL": ""}


def _environment(env):
    return os.environ | {"DJANGO_SETTINGS_MODULE": "backend.settings"} | (env or {})


def coneloop(*arguments, env=None, **options):
    """Run a command to its end, as a user would."""
    command = [*CONELOOP, *map(str, arguments)]
    return subprocess.run(command, env=_environment(env), capture_output=True, text=True, **options)


class Service:
    """A long-running `coneloop` command. `serve`, `web` and `demo` get a free port and a `url`."""

    def __init__(self, *arguments, env=None, program=CONELOOP):
        self.program, self.arguments, self.env, self.url = program, list(arguments), env, None
        if arguments[0] in ("serve", "web", "demo"):
            port = free_port()
            self.arguments += ["--port", str(port)]
            self.url = f"http://127.0.0.1:{port}"
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "output")
        self.start()

    def start(self):
        """Also starts it again after `kill` or `stop`, on the same port."""
        with self._log.open("ab") as log:
            command = [*self.program, *self.arguments]
            self.process = subprocess.Popen(
                command, env=_environment(self.env), stdout=log, stderr=log
            )
        try:
            wait_until(self._answers, timeout_s=300)
        except BaseException:
            self.kill()
            raise

    @property
    def output(self):
        return self._log.read_text(encoding="utf-8")

    def descendants(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def kill(self):
        """As a power cut would: no process gets to tidy up."""
        descendants = self.descendants() if self.process.poll() is None else []
        self.process.kill()
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(30)
        self.kill()

    def _answers(self):
        assert self.process.poll() is None, self.output
        if self.url is None:
            return True
        with suppress(OSError), urllib.request.urlopen(f"{self.url}/api/health", timeout=30):
            return True
        return False


class Remote:
    """An HTTP client for a running service, with the `get` and `post` of Django's test client."""

    def __init__(self, service, *, username, password):
        self.url, self.session = service.url, requests.Session()
        self.session.trust_env = False
        self.get("/")
        answer = self.post("/api/sign-in", {"username": username, "password": password})
        assert answer.ok, answer.text

    def get(self, path):
        return self.session.get(self.url + path, timeout=120)

    def post(self, path, body=None, **options):
        headers = {"X-CSRFToken": self.session.cookies["csrftoken"]}
        return self.session.post(
            self.url + path, json=body, headers=headers, timeout=120, **options
        )
