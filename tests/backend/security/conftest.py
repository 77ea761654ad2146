import shutil

import pytest
from django.db import transaction
from django.test.utils import override_settings

from tests.full_project import fill_project


@pytest.fixture(scope="package")
def _filled(django_db_setup, django_db_blocker, tmp_path_factory):
    """Built once, inside a transaction that each test's own is nested in."""
    files = tmp_path_factory.mktemp("files")
    with django_db_blocker.unblock(), override_settings(MEDIA_ROOT=files), transaction.atomic():
        filled = fill_project()
        shutil.copytree(files, f"{files}-copy")
        yield filled
        transaction.set_rollback(True)


@pytest.fixture
def full(_filled, db):
    return _filled
