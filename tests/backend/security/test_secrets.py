"""What masked and blind graders must not learn, looked for in the answer of every route."""

import struct

from backend.accounts.models import Project
from tests.backend.security.asking import ask
from tests.backend.security.routes import routes
from tests.full_project import FIRST_GRADERS_X, GROUP, SUBJECTS, VISIT


def telling(full, user, secrets, **ids):
    """The routes that give any of these away."""
    found = set()
    for method, path in routes():
        for figure in ("scores", "corrections", "reflectivity") if method == "GET" else ():
            query = {"figure": figure, "model": full.ids["model_id"], "eccentricities": "0"}
            response = ask(full, user, method, path, query=query, **ids)
            if any(one in response.body + response.serialize_headers() for one in secrets):
                found.add(path)
            if "dashboard/" not in path:
                break
    return found


def test_a_masked_grader_is_told_no_subject_group_or_visit(full):
    secrets, grader = [one.encode() for one in (*SUBJECTS, GROUP, VISIT)], full.people["grader"]
    assert len(telling(full, grader, secrets)) > 5
    Project.objects.update(masked_grading=True)
    assert not telling(full, grader, secrets)


def test_a_blind_grader_is_shown_none_of_the_first_graders_marks(full):
    secrets = [repr(FIRST_GRADERS_X).encode(), struct.pack("<d", FIRST_GRADERS_X)]
    assert len(telling(full, full.people["grader"], secrets, **full.blind_ids)) >= 3
    assert not telling(full, full.second_grader, secrets, **full.blind_ids)
