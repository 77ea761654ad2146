from datetime import timedelta

import pytest
from django.db.models import F

from backend.exchange.cleanup import remove_old_transfers
from backend.exchange.facts import facts_of
from backend.imaging.models import Image
from backend.jobs.models import Job, JobState
from backend.storage import stored_names
from ml.simulator import simulate_cones
from tests.backend.exchange.conftest import Desk
from tests.backend.iterations.study import iterate
from tests.lab_files import matlab_list, tiff

pytestmark = pytest.mark.usefixtures("own_files")


@pytest.fixture
def boss(seat, lead):
    return seat(lead)


@pytest.fixture
def desk(boss, project):
    return Desk(boss.client, project)


def mosaic(name, seed, *, points=slice(None), image=True):
    sample = simulate_cones(seed=seed, size_px=72)
    files = {f"{name}.tif": tiff(sample.channels["confocal"])} if image else {}
    return files | ({f"{name}_coords.csv": matlab_list(sample.points.xy[points])} if points else {})


def undo(boss, back=0, **options):
    return boss.post(f"past-imports/{boss.get('past-imports')[back]['id']}/undo", **options)


def state(boss):
    images = {
        image.name: (facts_of(image), image.channel_set, image.status, image.reference_id)
        for image in Image.with_deleted.all()
    }
    visits = [(one["code"], [v["label"] for v in one["batches"]]) for one in boss.get("subjects")]
    return images, visits, {name for name in stored_names() if name.startswith(("orig", "tiles"))}


def test_undoing_leaves_the_project_as_it_was_and_the_files_can_come_again(boss, desk):
    header = "image,visit,date,group,um per px\n"
    desk.take_in(
        mosaic("JC_0002_a_confocal", 1)
        | mosaic("JC_0002_b", 2, points=None)
        | {"sheet.csv": f"{header}JC_0002_a_confocal,first,2024-01-01,control,0.45\n"}
    )
    before, checked = state(boss), Image.objects.exclude(reference=None).get()
    tab = boss.open(checked)
    marks = tab.positions
    wrong = (
        mosaic("JC_0003_c", 3)
        | mosaic("JC_0002_b", 2, image=False)
        | mosaic("JC_0002_a_confocal", 1, points=slice(3, None))
        | mosaic("JC_0002_a_split_det", 4, points=None)
        | {"sheet.csv": f"{header}JC_0002_a_confocal,second,2025-01-01,patient,4\n"}
    )
    desk.take_in(wrong)
    assert len(tab.sync().positions) == len(marks) - 3
    listed, _ = boss.get("past-imports")
    assert (listed["new_images"], listed["updated_images"]) == (1, 2)
    assert listed["subjects"] == ["JC_0002", "JC_0003"]
    path = f"past-imports/{listed['id']}/undo"
    assert boss.get(path)["sentences"][0] == "Removes 1 image that it brought."

    said = boss.post(path)["sentence"]

    assert state(boss) == before
    assert tab.sync().positions == marks
    assert "Took its points off 2 images" in said
    assert boss.get("audit")["results"][0]["detail"] == said
    assert checked.versions.count() == 2
    boss.post(path, expect=409)
    assert desk.take_in(wrong)["images_with_points"] == 3
    undo(boss)
    undo(boss)
    assert state(boss) == ({}, [], set())


def test_what_people_did_since_stays(boss, desk, seat, grader):
    desk.take_in(mosaic("JC_0002_a", 1, points=None) | mosaic("JC_0002_b", 2), um_per_px=0.45)
    desk.take_in(
        mosaic("JC_0002_a", 1, image=False)
        | mosaic("JC_0003_c", 3)
        | mosaic("JC_0003_d", 4)
        | mosaic("JC_0003_e", 5)
    )
    desk.take_in({"scale.csv": "JC_0002,4\n"})
    a, b, c, d, _ = Image.objects.order_by("name")
    boss.post("images/describe", image_ids=[b.pk], details={"um_per_px": 0.5})
    versions = {one.pk: seat(grader).open(one).add(9, 9).submit()["id"] for one in (a, c)}
    seat(grader).open(d).add(9, 9).sync()

    assert "Kept 3 images" in undo(boss, back=1)["sentence"]
    undo(boss)

    assert list(Image.objects.order_by("name")) == [a, b, c, d]
    assert versions.items() <= dict(Image.objects.values_list("pk", "reference")).items()
    assert (9, 9) in seat(grader).open(d).positions
    assert [Image.objects.get(pk=one.pk).um_per_px for one in (a, b)] == [0.45, 0.5]


def test_imported_proposals_are_withdrawn(boss, desk):
    desk.take_in(mosaic("JC_0002_a", 1, points=None), split="train")
    desk.take_in(mosaic("JC_0002_a", 1, image=False), checked=False)
    tab = boss.open(image := Image.objects.get())
    assert tab.positions
    undo(boss)
    assert (tab.sync().positions, image.proposals.count()) == ([], 0)


def test_images_that_a_model_learned_from_are_only_deleted_so_that_it_is_remembered(boss, desk):
    desk.take_in(mosaic("JC_0002_a", 1), split="train")
    iterate(boss.project)
    assert "restorable" in undo(boss)["sentence"]
    assert (boss.listed(), boss.get("deleted-images")["count"]) == ([], 1)


def test_it_waits_for_running_work_and_is_offered_for_thirty_days(boss, desk, project):
    desk.take_in(mosaic("JC_0002_a", 1))
    job = Job.objects.create(project=project, kind="export", state=JobState.RUNNING)
    undo(boss, expect=409)
    job.delete()
    for days, offered in ((8, 1), (23, 0)):
        past = {name: F(name) - timedelta(days) for name in ("created_at", "imported_at")}
        project.imports.update(**past)
        remove_old_transfers()
        assert (len(boss.get("past-imports")), boss.get("imports")) == (offered, [])
    assert (project.imports.count(), len(boss.listed())) == (0, 1)
