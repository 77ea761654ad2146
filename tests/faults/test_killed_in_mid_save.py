from concurrent.futures import ThreadPoolExecutor

import pytest
import requests

from backend.accounts.models import Role
from backend.annotations.models import Edit
from tests.backend.annotations.tabs import propose
from tests.factories import make_image, make_member
from tests.faults.remote_graders import RemoteGrader
from tests.services import wait_until

BATCH = 3


def save_until_cut_off(grader):
    with pytest.raises(requests.RequestException):  # noqa: PT012
        while True:
            for _ in range(BATCH):
                grader.edit()
            grader.save()


def test_killing_the_web_server_in_mid_save_loses_and_doubles_nothing(start_service, project):
    web = start_service("web")
    image = make_image(project)
    propose(image, image.sample.points.xy)
    users = [make_member(project, f"grader{number}", Role.GRADER) for number in range(4)]
    graders = [RemoteGrader(web.url, u, image, share=i, shares=4) for i, u in enumerate(users)]

    with ThreadPoolExecutor(len(graders)) as pool:
        saving = [pool.submit(save_until_cut_off, grader) for grader in graders]
        try:
            wait_until(lambda: all(len(grader.acknowledged) >= 3 * BATCH for grader in graders))
        finally:
            web.kill()
    for work in saving:
        work.result()

    for grader in graders:
        assert not grader.edits_not_saved_once()
        cut_off = Edit.objects.filter(key__in=[edit["key"] for edit in grader.tab.unsent])
        assert cut_off.count() in (0, BATCH)

    web.start()
    for grader in graders:
        grader.save()
    assert Edit.objects.count() == sum(len(grader.acknowledged) for grader in graders)
    assert not [id_ for grader in graders for id_ in grader.points_not_as_intended()]
