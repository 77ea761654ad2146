import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

from django.core.management import call_command

from tests.requirements import ROOT
from tests.services import coneloop, own_lab


def query(folder, statement):
    with closing(sqlite3.connect(folder / "coneloop.sqlite3")) as database, database:
        return database.execute(statement).fetchall()


def test_every_change_of_the_models_has_its_migration(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_an_older_database_is_saved_then_upgraded_and_a_newer_one_is_refused(tmp_path):
    old, restored = tmp_path / "old", tmp_path / "restored"
    environment = os.environ | own_lab(old) | {"DJANGO_SETTINGS_MODULE": "backend.settings"}
    manage = [sys.executable, ROOT / "manage.py"]
    subprocess.run([*manage, "migrate", "accounts", "0001"], env=environment, check=True)
    query(old, "INSERT INTO accounts_user VALUES " + user_row(old))

    upgraded = coneloop("account", "newcomer", env=own_lab(old), check=True)
    (saved,) = (old / "backups").iterdir()
    assert str(saved) in upgraded.stderr
    with zipfile.ZipFile(saved) as archive:
        apps = {app for app, _ in json.loads(archive.read("manifest.json"))["migrations"]}
    assert "imaging" not in apps
    coneloop("restore", saved, env=own_lab(restored), check=True)
    assert query(restored, "SELECT username FROM accounts_user") == [("earlier",)]
    assert query(restored, "SELECT count(*) FROM imaging_image") == [(0,)]

    query(old, "INSERT INTO django_migrations VALUES (999, 'imaging', '9999_x', '2030-01-01')")
    assert "newer release" in coneloop("account", "another", env=own_lab(old)).stderr


def user_row(folder):
    given = {"username": "'earlier'", "date_joined": "'2027-01-01 00:00:00'", "last_login": "NULL"}
    columns = query(folder, "SELECT name FROM pragma_table_info('accounts_user')")
    return f"({', '.join(given.get(name, '1') for (name,) in columns)})"
