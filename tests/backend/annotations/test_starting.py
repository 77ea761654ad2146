"""What a draft starts from, and what may replace that."""

from backend.annotations.models import GradingPass, Proposal
from backend.grading.models import Assignment
from backend.grading.workflow import record_version
from ml.points import Kind, Points
from ml.regions import Region
from ml.scoring import score_image
from tests.backend.annotations.tabs import LATTICE, image_url, propose
from tests.factories import make_image


def test_new_proposals_replace_neither_an_edited_draft_nor_a_version(tab, image, grader):
    edited = tab(grader).remove(1).sync()
    propose(image, [(5, 5)], origin="model")
    assert tab(grader).points == edited.points

    edited.submit()
    propose(image, [(6, 6)], origin="model")
    assert tab(grader).points == edited.points


def test_a_draft_that_was_only_looked_at_takes_up_newer_proposals(tab, image, grader):
    tab(grader)
    propose(image, [(5, 5)], origin="model", kinds=[Kind.CONE, Kind.ROD])
    opened = tab(grader)
    assert opened.positions == [(5, 5)]
    assert opened.header["kinds"] == ["cone", "rod"]


def test_edits_made_offline_follow_their_cells_into_newer_proposals(tab, image, grader, grader2):
    offline = tab(grader).remove(1).move(2, 42, 22).move(2, 43, 23).add(100, 100).add(120, 120)
    offline.move(12, 81, 61)
    # Numbered the other way, a little apart, with one of the grader's additions and no point 12.
    newer = [*(LATTICE[-2::-1] + 0.5), (100.5, 100.5)]
    propose(image, newer, origin="model")
    tab(grader2)

    untouched = [tuple(xy) for xy in LATTICE[2:-1] + 0.5]
    corrected = [(43, 23), (81, 61), (100, 100), (120, 120)]
    assert offline.sync().positions == sorted(untouched + corrected)
    assert not offline.clashes


def test_a_test_image_never_starts_from_a_models_proposals(tab, project, grader):
    image = make_image(project, subject="SIM_0002", split="test")
    propose(image, [(5, 5)])
    propose(image, [(6, 6)], origin="model")
    propose(image, [(7, 7)], origin="imported")
    assert tab(grader, image).positions == [(5, 5)]


def test_an_image_without_proposals_gets_classical_ones_once(tab, project, grader):
    image = make_image(project)
    found = Points.at(tab(grader, image).positions)
    tab(grader, image)

    assert score_image(image.sample.points, found, image.shape).f1 > 0.8
    assert Proposal.objects.get(image=image).origin == "classical"


def test_an_import_sets_unsubmitted_edits_aside_in_the_history(tab, api, image, grader):
    opened = tab(grader).add(100, 100).sync()
    region = Region(graded=(((0, 0), (50, 0), (0, 50)),))
    imported = record_version(
        image=image, points=Points.at([(5, 5)]), region=region, kinds=[Kind.CONE], origin="imported"
    )

    assert opened.try_to_submit().status_code == 409
    assert opened.sync().positions == [(5, 5)]
    newest, aside = api(grader).get(f"{image_url(image)}/versions").json()
    assert (newest["id"], newest["is_reference"]) == (imported.pk, True)
    assert (aside["origin"], aside["point_count"]) == ("set_aside", 13)
    opened.submit()
    image.refresh_from_db()
    assert image.reference.read_region() == region


def test_a_blind_pass_is_private_and_sees_no_other_marks_until_it_is_submitted(
    tab, api, image, lead, grader, grader2
):
    main = tab(grader).add(100, 100)
    first = main.submit()
    propose(image, [(100, 100)], origin="model")
    Assignment.objects.create(image=image, grader=grader2, grading_pass=GradingPass.BLIND)

    blind = tab(grader2)
    assert blind.opened["blind"]
    assert blind.positions == sorted(map(tuple, LATTICE))
    version = f"{image_url(image)}/versions/{first['id']}"
    hidden = [f"{main.url}/snapshot", f"{main.url}/edits?since=1", f"{image_url(image)}/versions"]
    hidden += [version, f"{version}/comparison"]
    assert {blind.client.get(url).status_code for url in hidden} == {403}
    assert api(lead).get(f"{blind.url}/snapshot").status_code == 404

    second = blind.remove(1).submit()
    assert (second["grading_pass"], second["is_reference"]) == ("blind", False)
    assert {blind.client.get(url).status_code for url in hidden} == {200}
    assert blind.remove(2).sync().try_to_submit().status_code == 409
    assert tab(grader2).points == main.points
