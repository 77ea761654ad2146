import pytest

from tests.backend.annotations.tabs import Tab, propose
from tests.factories import make_image


@pytest.fixture
def image(project):
    image = make_image(project)
    propose(image)
    return image


@pytest.fixture
def tab(api, image):
    """tab(user) opens the image as that user's browser would."""
    return lambda user, image=image: Tab(api(user), image)
