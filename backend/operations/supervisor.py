"""Keeping Celery worker processes alive."""

import logging
import secrets
import socket
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DatabaseError, connection
from filelock import FileLock

from backend.jobs import broker
from backend.jobs.kinds import Queue
from backend.jobs.services import forget_worker
from backend.jobs.sweep import keep_sweeping
from backend.operations.processes import start_child

RESTART_PAUSE_S = 2
log = logging.getLogger(__name__)


@contextmanager
def running_workers(queues: Iterable[Queue]) -> Iterator[None]:
    """A worker for each queue, restarted if it dies, and stopped on leaving."""
    if broker.is_embedded():
        with FileLock(settings.DATA_FOLDER / "broker.lock"):
            broker.declare_queues()
    stop = threading.Event()
    keepers = [threading.Thread(target=_keep_alive, args=(queue, stop)) for queue in queues]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stop.set()
        for keeper in keepers:
            keeper.join()


@contextmanager
def running_sweep() -> Iterator[None]:
    stop = threading.Event()
    threading.Thread(target=keep_sweeping, args=(stop,), daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def _keep_alive(queue: Queue, stop: threading.Event) -> None:
    while not stop.is_set():
        name = f"{queue.value}-{secrets.token_hex(3)}@{socket.gethostname()}"
        worker = start_child("workers", queue.value, name)
        while worker.poll() is None and not stop.wait(0.5):
            pass
        _bury(worker, name)
        if not stop.wait(RESTART_PAUSE_S):
            log.warning("The %s worker stopped, and is being started again.", queue.value)


def _bury(worker: "subprocess.Popen[bytes]", name: str) -> None:
    # Every job is safe to interrupt, whereas Celery's own shutdown would wait for training to end.
    worker.kill()
    worker.wait()
    try:
        forget_worker(name=name)
    except DatabaseError as error:
        log.warning("The sweep will have to tidy up after worker %s: %s", name, error)
    finally:
        connection.close()
