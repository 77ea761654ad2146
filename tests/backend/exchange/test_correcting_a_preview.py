"""Dropping mended files, removing others, and seeing what an update will change."""

import pytest

from backend.imaging.models import Image
from backend.projects.erasure import erase_subject
from tests.lab_files import image, zipped

STUDY = {
    "study/P1/roi.tif": image(),
    "study/P1/roi.csv": "4,8\nfive,9\n",
    "study/P1/cut.tif": image(1)[:400],
    "study/sheet.csv": "image,subject,eccentricity\nroi,P1,2\ncut,P1,3\n",
    "study/scales.csv": "P1,0.4\n",
}
MENDED = {
    "roi.csv": "4,8\n5,9\n",
    "cut.tif": image(1),
    "sheet.csv": "image,subject,eccentricity\nroi,P1,5\ncut,P1,3\n",
    "scales.csv": "P1,0.5\n",
}


def files(desk):
    return {
        each["name"]: each["key"] for each in desk.client.get(f"{desk.url}/files").json()["results"]
    }


def in_place(mended):
    return {
        next(path for path in STUDY if path.endswith(name)): new for name, new in mended.items()
    }


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (STUDY, MENDED),
        (STUDY, STUDY | in_place(MENDED)),
        ({"a.zip": zipped(STUDY)}, MENDED),
        (
            {"a.zip": zipped(STUDY | {"old.csv": "x,y\nno,1\n"})},
            {"a.zip": zipped(STUDY | in_place(MENDED))},
        ),
        ({"a.zip": zipped(STUDY)}, {f"a/{name}": new for name, new in in_place(MENDED).items()}),
        ({"a.zip": b"PK"}, {"a.zip": zipped(STUDY | in_place(MENDED))}),
    ],
    ids=["alone", "in its folder", "over a zip", "a zip again", "unzipped", "a broken zip"],
)
def test_a_mended_file_replaces_the_old_one_and_its_problems(desk, first, second):
    assert desk.preview(first)["remarks"]
    desk.add(second)
    summary = desk.take_in(None)
    assert (summary["remarks"], summary["questions"], summary["new_images"]) == ([], [], 2)
    roi = Image.objects.get(name="roi")
    assert (roi.um_per_px, roi.eccentricity_deg, roi.reference.point_count) == (0.5, 5, 2)


def test_any_file_can_be_removed_and_put_back(desk):
    desk.preview({"a.zip": zipped(STUDY), "broken.zip": b"PK"})
    listed = files(desk)
    bad = [
        listed[name] for name in ("broken.zip", "a.zip/study/P1/cut.tif", "a.zip/study/P1/roi.csv")
    ]
    summary = desk.preview(removed=[*bad, listed["a.zip/study/scales.csv"]])
    assert not any(remark["is_error"] for remark in summary["remarks"])
    assert summary["without_scale"] == 1
    assert desk.preview(removed=[listed["a.zip"], listed["broken.zip"]])["new_images"] == 0
    assert desk.take_in(None, removed=bad)["without_scale"] == 0


@pytest.mark.parametrize("previewed_between", [True, False])
def test_a_second_image_of_one_name_takes_nothing_of_the_firsts(desk, previewed_between):
    desk.drop(
        {"roi.tif": image(1), "roi.csv": "4,8\n", "s.csv": "image,subject,scale\nroi,P1,0.4\n"}
    )
    if previewed_between:
        desk.preview()
    desk.add({"roi.tif": image(2)})
    assert desk.preview()["without_subject"] == 1
    (second,) = (row for row in desk.rows() if not row["subject"])
    assert (second["cones"], second["um_per_px"]) == (None, None)
    desk.add({"roi.csv": "9,9\n10,20\n"})
    desk.take_in(None, subject_of={second["key"]: "P2"})
    assert {
        each.batch.subject.code: (each.channels.get().original.read(), each.reference.point_count)
        for each in Image.objects.all()
    } == {"P1": (image(1), 1), "P2": (image(2), 2)}


def test_an_old_row_does_not_give_its_subject_to_a_later_image_of_that_name(desk):
    sheet = {"s.csv": "image,subject\nroi,P1\n"}
    desk.take_in({"roi.tif": image(1)} | sheet)
    assert desk.preview({"roi.tif": image(2)} | sheet)["without_subject"] == 1


def test_confirming_a_preview_that_has_since_changed_is_refused(desk):
    desk.preview({"JC_0002.tif": image()})
    seen = desk.client.get(desk.url).json()["job"]["id"]
    desk.preview(split="test")
    assert desk.client.post(f"{desk.url}/confirm", {"preview": seen}).status_code == 409


def changes(desk):
    return {c["what"]: (c["before"], c["after"]) for row in desk.rows() for c in row["changes"]}


SHEET = "subject,visit,date,group,scale,eccentricity\nJC_0002,baseline,{},{},{},{}\n"


def test_an_update_shows_each_change_and_makes_it(desk):
    desk.take_in({"JC_0002.tif": image(), "s.csv": SHEET.format("2024-02-20", "a", 0.4, "2T")})
    desk.preview({"s.csv": SHEET.format("2024-02-21", "b", 0.5, "2T"), "JC_0002.csv": "4,8\n"})
    assert changes(desk) == {
        "date": ("2024-02-20", "2024-02-21"),
        "group": ("a", "b"),
        "scale": ("0.4 µm per pixel", "0.5 µm per pixel"),
        "cones": ("0", "1"),
    }
    desk.finish(desk.confirm(), desk.url)
    stored = Image.objects.get()
    assert (str(stored.batch.date), stored.batch.subject.group, stored.um_per_px) == (
        "2024-02-21",
        "b",
        0.5,
    )


def test_a_value_that_was_set_by_hand_stays_unless_the_lead_says_otherwise(desk):
    table = {"s.csv": SHEET.format("2024-02-20", "a", 0.4, "2T")}
    desk.take_in({"JC_0002.tif": image()} | table)
    stored = Image.objects.get()
    by_hand = {"image_ids": [stored.pk], "details": {"um_per_px": 0.6}}
    assert desk.client.post(f"{desk.base}/images/describe", by_hand).status_code == 200
    desk.client.patch(f"{desk.base}/subjects/{stored.batch.subject_id}", {"group": "mine"})

    summary = desk.take_in({"JC_0002.tif": image(), "JC_0002_b.tif": image(1)} | table)
    stored.refresh_from_db()
    assert (stored.um_per_px, stored.batch.subject.group) == (0.6, "mine")
    assert [each["answer"] for each in summary["questions"]] == ["keep"]

    desk.take_in(table, answers={"by-hand": "replace"})
    stored = Image.objects.get(pk=stored.pk)
    assert (stored.um_per_px, stored.batch.subject.group) == (0.4, "a")


@pytest.mark.parametrize("name", ["jc_0002_new.tif", "JC_0009.tif"], ids=["code", "file"])
def test_an_erased_subject_comes_back_only_after_a_warning(desk, name):
    desk.take_in({"JC_0002.tif": image()})
    erase_subject(subject=desk.project.subjects.get(), confirmed_code="JC_0002")
    again = {name: image(1) if "new" in name else image(), "JC_0003.tif": image(2)}
    (question,) = desk.preview(again)["questions"]
    assert "was erased from this project" in question["text"]
    assert desk.confirm().status_code == 409
    assert desk.take_in(None, answers={question["key"]: "no"})["new_images"] == 1
    assert desk.take_in(again, answers={question["key"]: "yes"})["new_images"] == 1


def test_the_choices_hold_for_coneloops_own_zip(desk, other_desk):
    desk.take_in({"JC_0002_20240220.tif": image(), "JC_0002_20240220.csv": "4,8\n"}, um_per_px=0.4)
    desk.export()
    choices = {"subject": "P5", "visit": "v2", "um_per_px": 0.7, "modality": "split"}
    other_desk.take_in({"export.zip": desk.zip}, convention="yx-from-0", split="test", **choices)
    copy = other_desk.project.images.get()
    subject = copy.batch.subject
    assert (subject.code, subject.split, copy.batch.label) == ("P5", "test", "v2")
    assert (copy.um_per_px, copy.channel_set) == (0.7, "split")
    assert copy.reference.read_points().xy.tolist() == [[7, 3]]
