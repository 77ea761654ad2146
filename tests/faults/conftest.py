import pytest

from tests.backend.iterations.study import add_images


@pytest.fixture
def study(project):
    """Enough simulated images for an iteration."""
    add_images(project, "S1", 3, checked=True)
    add_images(project, "S2", 3)
    add_images(project, "S3", 1, split="test", checked=True)
    return project
