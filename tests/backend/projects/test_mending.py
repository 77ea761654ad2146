"""Subjects, visits, eyes and channels are corrected after an import, and the labels stay."""

import random

import pytest

from backend.exchange.facts import facts_of, set_by_hand
from backend.imaging.models import Batch, Image
from backend.imaging.pixels import load_channels
from ml.points import Points
from ml.samples import LabelledImage, Modality
from tests.backend.annotations.tabs import LATTICE, propose
from tests.backend.exchange.conftest import Desk
from tests.backend.iterations.study import add_images, iterate, start
from tests.backend.seats import ids, plain_image, plain_images
from tests.factories import make_image
from tests.lab_files import image as image_file
from tests.lab_files import pixels


@pytest.fixture
def boss(seat, lead):
    return seat(lead)


def now(image):
    return Image.with_deleted.get(pk=image.pk)


def move(boss, images, expect=None, **to):
    return boss.post("images/move", image_ids=ids(images), to=to, expect=expect)


def describe(boss, images, expect=None, **details):
    return boss.post("images/describe", image_ids=ids(images), details=details, expect=expect)


def change_subject(boss, image, expect=None, **fields):
    return boss.send("patch", f"subjects/{now(image).batch.subject_id}", fields, expect=expect)


def merge(boss, image, into, expect=None):
    one, other = (now(each).batch.subject_id for each in (image, into))
    return boss.post(f"subjects/{one}/merge", into=other, expect=expect)


def change_visit(boss, image, expect=None, **fields):
    return boss.send("patch", f"visits/{now(image).batch_id}", fields, expect=expect)


def visits(boss):
    return {
        subject["code"]: [(visit["label"], visit["date"]) for visit in subject["batches"]]
        for subject in boss.get("subjects")
    }


def last_entry(boss):
    entry = boss.get("audit")["results"][0]
    return f"{entry['action']}. {entry['detail']}"


def pair(project, **fields):
    channels = {Modality.CONFOCAL: pixels(1, (80, 100)), Modality.SPLIT: pixels(2, (80, 100))}
    return make_image(project, sample=LabelledImage("", "", channels, Points.empty()), **fields)


def test_a_subject_is_renamed_but_not_to_anothers_code(boss, project):
    image, _ = plain_image(project, subject="P1"), plain_image(project, subject="P2")
    assert "merge them" in change_subject(boss, image, code=" p2 ", expect=409)["detail"]
    change_subject(boss, image, code="  ", expect=400)
    assert change_subject(boss, image, code="P\n01", group="control")["code"] == "P 01"
    assert last_entry(boss) == (
        "Changed a subject. Renamed “P1” to “P 01”. "
        "Changed the group of “P 01” from none to control."
    )
    assert boss.get(f"subjects/{image.batch.subject_id}")["former_codes"] == ["P1"]


def test_merged_subjects_keep_every_label_draft_visit_and_deleted_image(
    boss, project, grader, seat
):
    checked, begun, deleted = plain_images(project, 3, subject="P-1")
    other = plain_image(project, subject="P1")
    version = boss.submit(checked)
    seat(grader).open(begun).add(50, 50).sync()
    move(boss, [checked], visit="baseline", date="2024-02-20")
    move(boss, [other], visit="baseline", date="2025-03-01")
    boss.post("images/delete", image_ids=[deleted.pk], confirm_count=1)
    merge(boss, other, other, expect=400)

    merge(boss, checked, other)

    assert last_entry(boss) == "Merged two subjects. Merged “P-1”, with 2 images, into “P1”."
    assert sorted(visits(boss)["P1"], key=str) == [
        ("", None),
        ("baseline (2024-02-20)", "2024-02-20"),
        ("baseline", "2025-03-01"),
    ]
    assert now(checked).reference_id == version["id"]
    assert (50, 50) in seat(grader).open(begun).positions
    boss.post("deleted-images/restore", image_ids=None)
    assert [(one["code"], one["images"]) for one in boss.get("subjects")] == [("P1", 4)]
    boss.post(f"subjects/{checked.batch.subject_id}/merge", into=1, expect=404)


def test_images_move_to_a_new_subject_and_nothing_empty_is_left(boss, project):
    fifth, sixth = plain_images(project, 2, subject="AO_2024", split="test")
    move(boss, [fifth], expect=400)
    assert move(boss, [fifth], subject="P5", date="2024-02-20", eye="OS")["images"] == 1
    assert last_entry(boss) == (
        "Moved images. Moved 1 image of “AO_2024” to “P5”, the visit 2024-02-20, the left eye."
    )
    move(boss, [sixth], subject="P6")
    assert visits(boss) == {"P5": [("2024-02-20", "2024-02-20")], "P6": [("", None)]}
    assert (boss.listed(split="test", eye="OS"), boss.listed(eye="unknown")) == (
        [fifth.pk],
        [sixth.pk],
    )
    move(boss, [sixth], subject="p5", visit="2024-02-20", date="2024-02-21", expect=409)
    assert now(sixth).batch.subject.code == "P6"


def test_visits_are_dated_named_and_merged(boss, project):
    first, second = plain_images(project, 2, subject="P1")
    stranger = plain_image(project, subject="P2")
    change_visit(boss, first, date="2024-02-02")
    change_visit(boss, first, date="2024-02-20")
    assert visits(boss)["P1"] == [("2024-02-20", "2024-02-20")]
    change_visit(boss, first, label="baseline")
    assert last_entry(boss).endswith("Renamed the visit 2024-02-20 of “P1” to baseline.")
    move(boss, [second], visit="Baseline")
    assert "merge them" in change_visit(boss, second, label="baseline", expect=409)["detail"]
    path = f"visits/{now(second).batch_id}/merge"
    boss.post(path, into=stranger.batch_id, expect=400)
    boss.post(path, into=first.batch_id)
    assert visits(boss)["P1"] == [("baseline", "2024-02-20")]
    assert {"visit", "date"} <= set_by_hand(now(first)) & set_by_hand(now(second))


def test_a_sheets_new_date_or_name_really_changes_the_visit(boss, project):
    desk, header = Desk(boss.client, project), "image,visit,date\n"
    desk.take_in({"JC_0002_a.tif": image_file(), "s.csv": f"{header}JC_0002_a,first,2024-02-02\n"})
    desk.take_in({"s.csv": f"{header}JC_0002_a,first,2024-02-20\n"})
    assert visits(boss) == {"JC_0002": [("first", "2024-02-20")]}
    desk.take_in({"s.csv": f"{header}JC_0002_a,baseline,2024-02-20\n"})
    assert visits(boss) == {"JC_0002": [("baseline", "2024-02-20")]}


def test_only_a_scale_that_came_from_an_axial_length_follows_it(boss, project):
    angular, direct = plain_images(project, 2, subject="P1", eye="OD")
    describe(boss, [angular], px_per_degree=411, axial_length_mm=22.09)
    describe(boss, [direct], um_per_px=0.45)
    assert now(angular).um_per_px == pytest.approx(0.65168, abs=1e-5)
    assert describe(boss, [angular, direct], axial_length_mm=24)["sentence"] == (
        "Set the axial length to 24 mm on 2 images. The scale of 1 image followed the axial length."
    )
    assert (now(angular).um_per_px, now(direct).um_per_px) == (291 / 411, 0.45)
    describe(boss, [angular], px_per_degree=2, expect=400)

    other_eye = plain_image(project, subject="P1", eye="OS", axial_length_mm=30)
    assert "took that eye's axial length, 30 mm" in move(boss, [angular], eye="OS")["sentence"]
    assert now(angular).um_per_px == pytest.approx(291 * 30 / 24 / 411)
    assert "Check the axial length" in move(boss, [other_eye], subject="P2")["sentence"]

    describe(boss, [angular], um_per_px=0.5)
    describe(boss, [angular], axial_length_mm=20)
    assert now(angular).um_per_px == 0.5


def test_channels_change_places_and_proposals_go_but_labels_stay(boss, project):
    checked, fresh = pair(project), pair(project)
    for image in (checked, fresh):
        propose(image)
    version, tab = boss.submit(checked), boss.open(fresh)
    body = {"image_ids": ids([checked, fresh]), "modality": "confocal"}
    boss.post("images/modality", **body, to="confocal", expect=400)
    assert "changed places" in boss.post("images/modality", **body, to="split")["sentence"]
    assert (load_channels(now(checked))["split"] == checked.sample.channels["confocal"]).all()
    assert (now(checked).reference_id, checked.proposals.count()) == (version["id"], 1)
    assert (fresh.proposals.count(), tab.sync().positions) == (0, [])
    boss.post("images/modality", **body, to="dark-field")
    assert now(fresh).channel_set == "dark-field+split"
    boss.post("images/modality", **body, to="split", expect=400)


def test_a_parted_channel_is_an_unlabelled_image_with_the_same_details(boss, project):
    image = pair(project, name="P1_a", um_per_px=0.45, eye="OD")
    propose(image)
    version = boss.submit(image)
    assert boss.post("images/part", image_ids=[image.pk], modality="split")["images"] == 1
    kept, parted = Image.objects.order_by("pk")
    assert (kept.channel_set, kept.reference_id) == ("confocal", version["id"])
    assert (parted.name, parted.channel_set, parted.status) == ("P1_a_split", "split", "unlabelled")
    assert facts_of(parted) == facts_of(kept)
    assert (load_channels(parted)["split"] == image.sample.channels["split"]).all()
    boss.post("images/part", image_ids=[image.pk], modality="confocal", expect=400)


def test_no_mend_lets_what_a_model_learned_into_the_test_split(boss, project):
    learned, spare = add_images(project, "S1", 2, checked=True, paired=True)
    (unseen,) = add_images(project, "S1", 1)
    tested = plain_image(project, subject="T1", split="test")
    waiting = start(project)
    assert "is training on it" in move(boss, [learned], subject="T1", expect=409)["detail"]
    boss.post(f"jobs/{waiting.job_id}/cancel")
    iterate(project)
    boss.post("images/part", image_ids=[spare.pk], modality="split")
    parted = Image.objects.latest("pk")

    for image in (learned, parted):
        assert "Iteration 1 learned" in move(boss, [image], subject="T1", expect=409)["detail"]
    merge(boss, learned, tested, expect=409)
    change_subject(boss, learned, code="S9")
    change_subject(boss, tested, code="s1", expect=409)
    move(boss, [learned, spare, parted], subject="S2")
    for image in (learned, unseen):
        change_subject(boss, image, split="test", expect=409)
    assert boss.listed(split="test") == [tested.pk]
    move(boss, [unseen], subject="T1")


def test_marks_that_began_as_a_models_never_join_a_test_subject(boss, project):
    corrected, opened = plain_images(project, 2, subject="S1")
    tested = plain_image(project, subject="T1", split="test")
    for image in (corrected, opened):
        propose(image, LATTICE + 1, origin="model")
    boss.submit(corrected)
    tab = boss.open(opened)
    assert "flatter" in move(boss, [corrected], subject="T1", expect=409)["detail"]
    merge(boss, corrected, tested, expect=409)
    move(boss, [opened], subject="T1")
    assert tab.sync().positions == sorted(map(tuple, LATTICE))


def test_an_erasure_takes_the_subjects_mends_out_of_the_audit_log(boss, project):
    image, _ = plain_image(project, subject="Smith"), plain_image(project, subject="P2")
    change_visit(boss, image, label="springtime")
    change_subject(boss, image, code="P1", group="achromatopsia")
    boss.post(f"subjects/{image.batch.subject_id}/erase", confirm_code="P1")
    log = str(boss.get("audit"))
    assert not [word for word in ("Smith", "springtime", "achromatopsia") if word in log]


@pytest.mark.parametrize("seed", range(3))
def test_no_sequence_of_mends_loses_a_label_or_leaves_anything_empty(boss, project, seed):
    rng = random.Random(seed)
    images = [plain_image(project, subject=f"P{number % 3}") for number in range(5)]
    versions = {image.pk: boss.submit(image)["id"] for image in images}
    base = f"/api/projects/{project.pk}"
    for _ in range(25):
        one, other = (now(image).batch for image in rng.choices(images, k=2))
        code, label = rng.choice(["P0", "p1", "P2", "P3"]), rng.choice(["", "a", "2024-01-01"])
        day = rng.choice(["2024-01-01", "2024-01-02"])
        to = dict(rng.sample([("subject", code), ("visit", label), ("date", day)], 2))
        method, path, body = rng.choice(
            [
                ("patch", f"subjects/{one.subject_id}", {"code": code}),
                ("post", f"subjects/{one.subject_id}/merge", {"into": other.subject_id}),
                ("patch", f"visits/{one.pk}", rng.choice([{"label": label}, {"date": day}])),
                ("post", f"visits/{one.pk}/merge", {"into": other.pk}),
                *[("post", "images/move", {"image_ids": ids(rng.sample(images, 2)), "to": to})] * 2,
            ]
        )
        assert getattr(boss.client, method)(f"{base}/{path}", body).status_code in (200, 400, 409)
        assert dict(Image.objects.values_list("pk", "reference")) == versions
        assert not Batch.objects.filter(images=None).exists()
        assert not project.subjects.filter(batches=None).exists()


def test_the_same_files_dropped_again_undo_no_mend(boss, project):
    files = {
        "JC_0002_a_confocal.tif": image_file(1),
        "JC_0002_a_split_det.tif": image_file(2),
        "JC_0002_b_confocal.tif": image_file(3),
        "sheet.csv": "subject,visit,eye,group\nJC_0002,first,OD,control\n",
        "lut.csv": "JC_0002,22.09,411\n",
    }
    desk = Desk(boss.client, project)
    desk.take_in(files)
    a, b = Image.objects.order_by("name")
    describe(boss, [a], axial_length_mm=24)
    assert now(a).um_per_px == pytest.approx(291 / 411)
    boss.post("images/part", image_ids=[a.pk], modality="split")
    boss.post("images/modality", image_ids=[b.pk], modality="confocal", to="split")
    move(boss, [b], subject="JC_0003", visit="second", eye="OS")
    change_subject(boss, a, code="P2", group="patient")
    change_visit(boss, a, label="baseline")

    def state():
        return [(facts_of(one), one.channel_set) for one in Image.objects.order_by("pk")]

    mended = state()
    desk.take_in(files)
    assert state() == mended
