"""Filling an empty installation from a backup, whichever database either of them uses."""

import json
import zipfile
import zlib
from pathlib import Path

from django.core.exceptions import SuspiciousFileOperation
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model
from tqdm import tqdm

from backend.operations import tables
from backend.operations.backup import FILES, FORMAT, FORMAT_VERSION, MANIFEST, table_entry
from backend.operations.upgrade import upgrade_lock
from ml.errors import InputError

# What people made. Other tables, such as the workers' signs of life, fill by themselves.
SIGNS_OF_USE = ("accounts.User", "accounts.Project")


def restore_backup(path: Path) -> None:
    try:
        with upgrade_lock(), zipfile.ZipFile(path) as archive:
            migrations = _read_manifest(archive, path)
            _require_unused_database()
            _migrate_to(migrations)
            _restore_files(archive)
            _restore_tables(archive, tables.models_at(migrations))
            call_command("migrate", verbosity=0)
    except (zipfile.BadZipFile, zlib.error, KeyError, SuspiciousFileOperation) as error:
        raise InputError(f"{path}: not a whole Coneloop backup ({error}).") from error


def _read_manifest(archive: zipfile.ZipFile, path: Path) -> list[tables.Migration]:
    manifest = json.loads(archive.read(MANIFEST))
    if manifest.get("format") != FORMAT:
        raise InputError(f"{path}: not a backup. An export comes back with `coneloop import`.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: made by a newer release of Coneloop. Install that one.")
    migrations = [(app, name) for app, name in manifest["migrations"]]
    tables.require_known(migrations, holder=str(path))
    return migrations


def _require_unused_database() -> None:
    applied = tables.applied_migrations()
    tables.require_known(applied, holder="The database")
    for model in tables.models_at(applied):
        if model._meta.label in SIGNS_OF_USE and model._base_manager.exists():
            raise InputError(
                "This installation already has accounts or projects, which a restore would "
                "overwrite. Point CONELOOP_DATA or DATABASE_URL at an empty one."
            )


def _migrate_to(migrations: list[tables.Migration]) -> None:
    """Give the empty database the tables that the backed-up one had."""
    for app in sorted({app for app, _ in set(tables.applied_migrations()) - set(migrations)}):
        call_command("migrate", app, "zero", verbosity=0)
    # Names start with their number, so each app's last one wins.
    latest = dict(sorted(migrations))
    MigrationExecutor(connection).migrate(list(latest.items()))


def _restore_files(archive: zipfile.ZipFile) -> None:
    entries = [entry for entry in archive.namelist() if entry.startswith(FILES)]
    for entry in tqdm(entries, "Files", leave=False, disable=None):
        name = entry.removeprefix(FILES)
        # A lab that moves to PostgreSQL keeps its storage, and a stored file never changes.
        if not default_storage.exists(name):
            with archive.open(entry) as content:
                default_storage.save(name, File(content, name))


@transaction.atomic
def _restore_tables(archive: zipfile.ZipFile, models: list[type[Model]]) -> None:
    for model in models:
        model._base_manager.all().delete()
    for model in tqdm(models, "Tables", leave=False, disable=None):
        with archive.open(table_entry(model)) as lines:
            tables.load_rows(model, lines)
