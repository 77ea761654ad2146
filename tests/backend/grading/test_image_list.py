import pytest

from backend.imaging.models import Image
from tests.backend.seats import ids, plain_image, plain_images


def test_each_filter_narrows_the_list(seat, project, lead, grader):
    a = plain_image(project, name="A fovea 100%", subject="A", eccentricity_deg=0.49)
    b = plain_image(project, name="A rim_1", subject="A", eccentricity_deg=0.5)
    c = plain_image(project, name="B rim 1", subject="B", split="test")
    later = a.batch.subject.batches.create(label="2026")
    Image.objects.filter(pk=b.pk).update(batch=later)
    seat(lead).assign([b], [grader])
    seat(grader).submit(c)
    for filters, expected in [
        ({}, [a, b, c]),
        ({"search": "RIM"}, [b, c]),
        ({"search": "rim b"}, [c]),
        ({"search": "%"}, [a]),
        ({"search": "m_1"}, [b]),
        ({"subject": a.batch.subject_id}, [a, b]),
        ({"batch": later.pk}, [b]),
        ({"split": "test"}, [c]),
        ({"eccentricity": 0}, [a]),
        ({"eccentricity": 1}, [b]),
        ({"eccentricity": "unknown"}, [c]),
        ({"status": "checked"}, [c]),
        ({"grader": grader.pk}, [b, c]),
        ({"grader": grader.pk, "split": "train"}, [b]),
        ({"grader": lead.pk}, []),
    ]:
        assert seat(lead).listed(**filters) == ids(expected), filters


def test_pages_hold_every_image_once_even_where_names_repeat(seat, project, viewer):
    first = plain_image(project, name="same")
    Image.objects.bulk_create(
        Image(project=project, batch=first.batch, name="same", width=1, height=1) for _ in range(59)
    )
    pages = [seat(viewer).get("images", page=number) for number in (1, 2, 3)]
    assert [(page["count"], len(page["results"])) for page in pages] == [
        (60, 50),
        (60, 10),
        (60, 0),
    ]
    assert len({image["id"] for page in pages for image in page["results"]}) == 60


@pytest.mark.parametrize(
    "selection", [{}, {"matching": {"staus": "queued"}}, {"matching": {}, "image_ids": []}]
)
def test_an_unclear_selection_changes_nothing(seat, project, lead, selection):
    plain_image(project)
    seat(lead).post("images/assign", **selection, grader_ids=[], expect=400)
    assert seat(lead).listed(status="queued") == []


def describe(seat, images, expect=None, **details):
    seat.post("images/describe", image_ids=ids(images), details=details, expect=expect)
    return [image["eccentricity_deg"] for image in seat.get("images")["results"]]


def test_eccentricity_is_set_for_many_images_at_once(seat, project, lead):
    *chosen, _ = plain_images(project, 3)
    boss = seat(lead)
    assert describe(boss, chosen, position={"unit": "deg", "distance": 2}) == [2, 2, None]
    components = {"unit": "deg", "temporal": -3, "superior": 4}
    assert describe(boss, chosen[:1], position=components) == [5, 2, None]
    assert describe(boss, chosen, eye="OS") == [5, 2, None]
    assert describe(boss, chosen, position=None) == [None] * 3


def test_micrometres_follow_the_length_of_the_eye(seat, project, lead):
    images = plain_images(project, 1)
    assert describe(seat(lead), images, position={"unit": "um", "distance": 582}) == [2]
    assert describe(seat(lead), images, axial_length_mm=30) == pytest.approx([2 * 24 / 30])


def test_a_montages_eccentricity_comes_from_its_fovea_and_scale(seat, project, lead):
    images = plain_images(project, 1)
    describe(seat(lead), images, position={"unit": "deg", "distance": 7})
    fovea = {"fovea_x_px": 49.5 + 582, "fovea_y_px": 39.5, "temporal_direction_deg": 0}
    assert describe(seat(lead), images, fovea=fovea) == [None]
    assert describe(seat(lead), images, um_per_px=0.5) == [1]


@pytest.mark.parametrize(
    "details",
    [
        {},
        {"position": {"unit": "deg", "distance": 600}},
        {"position": {"unit": "deg", "distance": 1, "temporal": 1}},
        {"position": {"unit": "deg", "distance": "nan"}},
        {"um_per_px": 0},
    ],
)
def test_impossible_details_are_refused(seat, project, lead, details):
    images = plain_images(project, 1, eccentricity_deg=1)
    assert describe(seat(lead), images, expect=400, **details) == [1]


@pytest.mark.parametrize(("um_per_px", "allowed"), [(0.005, False), (0.45, True), (45, False)])
def test_the_list_and_an_import_allow_the_same_scales(seat, project, lead, um_per_px, allowed):
    boss, image = seat(lead), plain_image(project)
    describe(boss, [image], expect=200 if allowed else 400, um_per_px=um_per_px)
    preview = f"/api/projects/{project.pk}/imports/{boss.post('imports')['id']}/preview"
    answer = boss.client.post(preview, {"um_per_px": um_per_px}).json()
    assert ("um_per_px" not in answer.get("fields", {})) == allowed
