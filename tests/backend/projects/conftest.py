import pytest


@pytest.fixture
def own_files(settings, tmp_path):
    """The storage holds this test's files alone."""
    settings.MEDIA_ROOT = tmp_path / "files"
