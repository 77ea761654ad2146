import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.backend.seats import Seat
from tests.large_project import large_project


@pytest.mark.parametrize("page", ["images", "queue", "dashboard", "subjects", "team"])
def test_a_page_makes_as_many_queries_whatever_the_projects_size(db, page):
    counts = set()
    for project in map(large_project, (100, 600)):
        seat = Seat(project.memberships.get().user, project)
        with CaptureQueriesContext(connection) as queries:
            seat.get(page)
        counts.add(len(queries))
    assert len(counts) == 1
