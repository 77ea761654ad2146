"""Creating the tables on the first start, and upgrading them, after a backup, on later ones."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from filelock import FileLock

from backend.operations import tables
from backend.operations.backup import write_backup

ADVISORY_LOCK = 0xC0_4E_10_09
log = logging.getLogger(__name__)


def pending_migrations() -> set[tables.Migration]:
    applied = tables.applied_migrations()
    tables.require_known(applied, holder="The database")
    return set(MigrationLoader(None).graph.nodes) - set(applied)


def prepare_database() -> None:
    if not pending_migrations():
        return
    with upgrade_lock():
        if not pending_migrations():
            return
        if tables.applied_migrations():
            folder = settings.DATA_FOLDER / "backups"
            folder.mkdir(exist_ok=True)
            path = folder / f"before-upgrade-{timezone.now():%Y-%m-%d-%H%M%S}.zip"
            # Migrations leave stored files alone, so the tables are all there is to save.
            write_backup(path, with_files=False)
            log.warning("Upgrading the database. Its earlier state is in %s", path)
        call_command("migrate", verbosity=0)


@contextmanager
def upgrade_lock() -> Iterator[None]:
    """A lock that makes services take turns if they start together, on one machine or several."""
    if connection.vendor == "sqlite":
        with FileLock(settings.DATA_FOLDER / "upgrade.lock"):
            yield
        return
    connection.cursor().execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
    try:
        yield
    finally:
        connection.cursor().execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])
