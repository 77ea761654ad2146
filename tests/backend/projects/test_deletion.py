from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.db.models import F

from backend.accounts.models import Project
from backend.imaging.models import Image
from backend.projects.erasure import purge_deleted
from backend.storage import stored_names
from tests.backend.seats import ids, plain_image, plain_images

pytestmark = pytest.mark.usefixtures("own_files")


def delete(seat, *images):
    seat.post("images/delete", image_ids=ids(images), confirm_count=len(images))


def restore(seat, images=None):
    return seat.post("deleted-images/restore", image_ids=images and ids(images))


def let_days_pass(days):
    for rows in (Image.with_deleted, Project.objects):
        rows.update(deleted_at=F("deleted_at") - timedelta(days=days))


def test_deleting_needs_the_count_that_the_lead_saw(seat, project, lead):
    plain_images(project, 2)
    seat(lead).post("images/delete", matching={}, expect=400)
    seat(lead).post("images/delete", matching={}, confirm_count=1, expect=409)
    assert len(seat(lead).listed()) == 2


def test_deleted_images_vanish_and_come_back_whole_within_30_days(seat, project, lead, grader):
    checked, queued = images = plain_images(project, 2)
    boss = seat(lead)
    boss.assign(images, [grader])
    seat(grader).open(checked).add(50, 50).submit()
    seat(grader).open(queued).add(30, 30).sync()
    before = boss.get("images")
    delete(boss, *images)
    assert (
        boss.listed() == seat(grader).queue() == boss.get("training-choices")["channel_sets"] == []
    )
    boss.get(f"images/{checked.pk}/thumbnail", expect=404)

    let_days_pass(29.9)
    purge_deleted()
    assert boss.get("deleted-images")["count"] == 2
    assert restore(boss) == {"images": 2}
    assert (boss.get("images"), seat(grader).queue()) == (before, [queued.pk])
    assert (50, 50) in boss.open(checked).positions
    assert (30, 30) in boss.open(queued).positions


def test_after_30_days_images_and_their_files_are_gone(seat, project, lead):
    kept = plain_image(project)
    files = set(stored_names())
    gone = plain_image(project)
    seat(lead).submit(gone)
    seat(lead).get(f"images/{gone.pk}/pixels")
    delete(seat(lead), gone)
    let_days_pass(30)
    assert restore(seat(lead), [gone]) == {"images": 0}
    purge_deleted()
    assert (ids(Image.with_deleted.all()), set(stored_names())) == ([kept.pk], files)
    assert seat(lead).get("audit")["results"][0]["action"] == "Purged deleted images"


def test_a_file_stays_while_another_of_its_pages_is_in_use(seat, project, lead):
    gone, kept = plain_images(project, 2)
    original = gone.channels.get().original.name
    kept.channels.update(original=original)
    delete(seat(lead), gone)
    let_days_pass(30)
    purge_deleted()
    assert default_storage.exists(original)


def test_a_deleted_project_closes_at_once_and_its_lead_can_restore_it(seat, project, lead, grader):
    image, again = plain_image(project), f"/api/deleted-projects/{project.pk}/restore"
    seat(lead).post("delete", confirm_name="study", expect=400)
    seat(lead).post("delete", confirm_name="Study")
    seat(lead).get("images", expect=404)
    assert seat(grader).get("/api/projects") == seat(grader).get("/api/deleted-projects") == []
    let_days_pass(29.9)
    purge_deleted()
    seat(grader).post(again, expect=404)
    seat(lead).post(again)
    assert seat(grader).listed() == [image.pk]
