from backend.imaging.models import Image
from ml.points import Source
from tests.backend.annotations.tabs import Tab, propose
from tests.factories import make_image


def identities(image):
    points = Image.objects.get(pk=image.pk).reference.read_points()
    return sorted(zip(points.ids.tolist(), points.source.tolist(), points.xy.tolist(), strict=True))


def graded(api, project, grader):
    image = make_image(project)
    propose(image)
    Tab(api(grader), image).remove(1).move(5, 22, 41).add(100, 100).submit()
    return image


def test_a_point_keeps_its_id_and_source_through_an_export(api, desk, other_desk, grader):
    image = graded(api, desk.project, grader)
    desk.export()
    other_desk.take_in({"export.zip": desk.zip})
    assert identities(other_desk.project.images.get()) == identities(image)
    assert {source for _, source, _ in identities(image)} == {Source.CLASSICAL, Source.PERSON}


def test_rows_added_to_an_export_by_hand_get_ids_of_their_own(api, desk, other_desk, grader):
    image = graded(api, desk.project, grader)
    files = desk.export()
    (name,) = (each for each in files if each.startswith("points/"))
    files[name] = files[name].replace(b",1,3,", b",1,3.0,")
    files[name] += b"110,110,cone\n120,120,cone,,1,2,person\n"
    other_desk.take_in(files)
    copied = identities(other_desk.project.images.get())
    assert len({id_ for id_, _, _ in copied}) == len(identities(image)) + 2
    assert all(point in copied for point in identities(image))
