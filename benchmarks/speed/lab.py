"""One release's lab, worked from outside: by its command, over HTTP and in a browser."""

import compileall
import json
import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from playwright.sync_api import Page, sync_playwright
from requests import Response

from benchmarks.cunefare import ROOT
from tests.requirements import program
from tests.services import Remote, Service, own_lab, wait_until

# What was measured, its unit and its value.
Figure = tuple[str, str, float]

_REPEATS, _FILES_A_REQUEST = 30, 50
# Runs `coneloop`, and ends its output with what the process has used, and what its workers have.
_COUNTED = """
import atexit, json, os, runpy
def report():
    peak = [line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")]
    times = os.times()
    print("\\n" + json.dumps([sum(times[:2]), sum(times[2:4]), int(peak[0]) / 1000]))
atexit.register(report)
runpy.run_module("backend.cli", run_name="__main__")
"""


class Used(NamedTuple):
    cpu_s: float
    workers_cpu_s: float
    peak_mb: float
    output: str


def cpu_s(server: Service) -> float:
    """Of the web app, its workers and their children, the ended ones too."""
    total = 0.0
    for process in (psutil.Process(server.process.pid), *server.descendants()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def lock_waits(database: Path) -> Iterator[list[float]]:
    """Keeps asking for SQLite's write lock. Lists how long it was taken each time, in ms."""
    waits, ended = [0.0], threading.Event()

    def ask() -> None:
        with closing(sqlite3.connect(database, timeout=0, isolation_level=None)) as own:
            free_at = time.perf_counter()
            while not ended.wait(0.004):
                with suppress(sqlite3.OperationalError):
                    own.execute("BEGIN IMMEDIATE").execute("ROLLBACK")
                    free_at = time.perf_counter()
                    continue
                waits.append(1000 * (time.perf_counter() - free_at))

    asking = threading.Thread(target=ask)
    asking.start()
    try:
        yield waits
    finally:
        ended.set()
        asking.join()


def upload(post: Callable[..., Response], files: list[Path]) -> None:
    for start in range(0, len(files), _FILES_A_REQUEST):
        some = files[start : start + _FILES_A_REQUEST]
        sent = [("files", (one.name, one.read_bytes())) for one in some]
        post(files=sent, data={"names": [one.name for one in some]}).raise_for_status()


class Lab:
    def __init__(self, tree: Path, folder: Path, *, is_today: bool) -> None:
        self.tree, self.folder, self.is_today = tree, folder, is_today
        for package in ("ml", "backend", "workers"):  # as installing does
            compileall.compile_dir(tree / package, quiet=1)
        self.database = folder / "data" / "coneloop.sqlite3"
        # With one thread, CPU time holds no waiting of one thread for another.
        self._variables = own_lab(folder / "data") | {"PYTHONPATH": str(tree)}
        self._variables |= {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}

    def python(self, code: str, *arguments: object, status: int = 0, **variables: str) -> str:
        done = subprocess.run(
            [sys.executable, "-P", "-c", code, *map(str, arguments)],
            env=os.environ | self._variables | variables,
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout if status == 0 else done.stderr + done.stdout

    def command(self, *arguments: object, status: int = 0, **variables: str) -> Used:
        said = self.python(_COUNTED, *arguments, status=status, **variables)
        output, _, used = said.strip().rpartition("\n")
        own_s, workers_s, peak_mb = json.loads(used)
        return Used(own_s, workers_s, peak_mb, output)

    def ask(self, query: str) -> list[Any]:
        """The first column of what the database answers."""
        with closing(sqlite3.connect(self.database, timeout=600)) as database:
            return [row[0] for row in database.execute(query)]

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Runs the app, with an administrator signed in."""
        if not (self.tree / "backend" / "web" / "bundle").exists():
            frontend = self.tree / "frontend"
            with suppress(FileExistsError):
                (frontend / "node_modules").symlink_to(ROOT / "frontend" / "node_modules")
            subprocess.run(["npm", "run", "build"], cwd=frontend, check=True, capture_output=True)
        password = self.command("account", "lead", "--admin").output.split()[-1]
        coneloop = [sys.executable, "-P", "-m", "backend.cli"]
        self.server = Service("serve", env=self._variables, program=coneloop)
        try:
            self._remote = Remote(self.server, username="lead", password=password)
            wait_until(lambda: len(self.ask("SELECT id FROM jobs_worker")) == 2)
            yield
        finally:
            self.server.kill()

    @contextmanager
    def browsing(self) -> Iterator[Page]:
        chromium = os.environ.get("CONELOOP_CHROMIUM") or program("chromium", "chrome")
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium)
            url, cookies = self.server.url, self._remote.session.cookies.items()
            page = browser.new_page(viewport={"width": 1366, "height": 768}, base_url=url)
            page.context.add_cookies(
                [{"name": n, "value": v or "", "url": url} for n, v in cookies]
            )
            yield page

    def send(self, method: str, path: str, body: Any = None, **options: Any) -> Response:
        session = self._remote.session
        headers = {"X-CSRFToken": session.cookies["csrftoken"]}
        url = f"{self.server.url}/api/{path}"
        answer: Response = session.request(method, url, json=body, headers=headers, **options)
        assert answer.ok, f"{method} {path}: {answer.text}"
        return answer

    def finish_jobs(self) -> None:
        states = "SELECT kind || ': ' || error FROM jobs_job WHERE state IN "
        wait_until(lambda: not self.ask(states + "('queued', 'running')"), timeout_s=7200)
        assert not (failed := self.ask(states + "('failed')")), failed

    def work(self, name: str, deed: Callable[[], object]) -> Iterator[Figure]:
        """Does something once, and waits for the jobs that follow from it."""
        before_s = cpu_s(self.server)
        with lock_waits(self.database) as waits:
            deed()
            self.finish_jobs()
        yield name, "CPU s", cpu_s(self.server) - before_s
        yield name, "longest lock, ms", max(waits)

    def often(self, name: str, request: Callable[[], object]) -> Figure:
        """What a request costs the web app, after the first."""
        web = psutil.Process(self.server.process.pid)
        request()
        before_s = sum(web.cpu_times()[:2])
        for _ in range(_REPEATS):
            request()
        return name, "CPU ms", 1000 * (sum(web.cpu_times()[:2]) - before_s) / _REPEATS
