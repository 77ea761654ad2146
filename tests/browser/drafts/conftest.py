import pytest

from backend.annotations.drafts import draft_contents
from tests.backend.annotations.tabs import propose
from tests.factories import make_image


@pytest.fixture
def image(server, project):
    """Its twelve proposals stand 20 px apart, from (20, 20) to (80, 60)."""
    image = make_image(project)
    propose(image)
    return image


@pytest.fixture
def saved(image):
    """The positions in the server's draft, to the nearest pixel."""
    return lambda: sorted(map(tuple, draft_contents(image.drafts.get()).points.xy.round().tolist()))
