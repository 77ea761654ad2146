"""Telling the app that a worker is alive."""

import logging
import time

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone

from backend.jobs.models import Worker

log = logging.getLogger(__name__)


def keep_announcing(*, name: str, queue: str) -> None:
    while True:
        try:
            Worker.objects.update_or_create(
                name=name, defaults={"queue": queue, "seen_at": timezone.now()}
            )
        except DatabaseError as error:
            log.warning("The worker cannot reach the database: %s", error)
        finally:
            connection.close()
        time.sleep(settings.JOB_SILENCE_S / 6)
