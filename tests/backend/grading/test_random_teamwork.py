"""Whatever a team does, in whatever order, each saved edit is in the history under its author."""

import random
import secrets
from collections import Counter

import numpy as np
import pytest

from backend.accounts.models import Role
from ml.points import Points
from ml.samples import LabelledImage, Modality
from tests.backend.annotations.tabs import LATTICE, propose
from tests.factories import make_image, make_member

SIDE_PX = 400
COMMENTS = [{"text": "Look again", "x": None, "y": None}]


class Team:
    """Each action says whether it happened: the server may refuse it, and must not fail."""

    def __init__(self, lead, graders, images, rng):
        self.lead, self.graders, self.images, self.rng = lead, graders, images, rng
        # Every new mark is on a cell of its own.
        self.places = [(x, y) for x in range(20, SIDE_PX, 20) for y in range(100, SIDE_PX, 20)]
        self.tabs = {}
        # (image, author, is blind, the newest version's number by then, change)
        self.saved = []

    def second_grader(self, image):
        return self.graders[self.images.index(image)]

    def versions(self, image):
        return self.lead.get(f"images/{image.pk}/versions")

    def attempt(self, seat, path, **body):
        answer = seat.client.post(f"/api/projects/{seat.project.pk}/{path}", body)
        assert answer.status_code in (200, 204, 403, 409), answer.content
        return answer.status_code < 300

    def somebody(self, image):
        """Its second grader keeps away from an image until they have graded it."""
        second = self.second_grader(image)
        may_look = image.versions.filter(grading_pass="blind", origin="submitted").exists()
        return self.rng.choice(
            [one for one in (self.lead, *self.graders) if one is not second or may_look]
        )

    def tab(self, seat, image, *, blind=False):
        """It stays open, however out of date it becomes."""
        if (seat, image, blind) not in self.tabs:
            self.tabs[seat, image, blind] = seat.open(image)
        return self.tabs[seat, image, blind]

    def change(self, tab, image):
        # A mark that is taken away before any version has it was never meant to be kept.
        kept = {tuple(xy) for one in image.versions.all() for xy in one.read_points().xy.tolist()}
        kept |= set(map(tuple, LATTICE))
        marks = sorted((p["x"], p["y"], id_) for id_, p in tab.points.items())
        if self.rng.random() < 0.3 and (old := [mark for mark in marks if mark[:2] in kept]):
            tab.remove(self.rng.choice(old)[2])
        else:
            tab.add(*self.places.pop())

    def save(self, seat, image, tab):
        number, edits = image.versions.count(), list(tab.unsent)
        if (status := tab.send().status_code) != 200:
            assert status == 403
            tab.unsent = []
            return False
        for edit in edits:
            (change,) = edit["changes"]["points"]
            self.saved.append((image, seat.user.username, tab.opened["blind"], number, change))
        tab.sync()
        return True

    def edit_offline(self, image):
        self.change(self.tab(self.somebody(image), image), image)
        return True

    def edit(self, image):
        tab = self.tab(seat := self.somebody(image), image)
        self.change(tab, image)
        return self.save(seat, image, tab)

    def submit(self, image):
        tab = self.tab(seat := self.somebody(image), image)
        if self.rng.random() < 0.8:
            self.save(seat, image, tab)
        status = tab.try_to_submit().status_code
        assert status in (200, 403, 409)
        return status == 200

    def decide(self, image, decision, **body):
        latest = image.versions.latest_main()
        path = latest and f"images/{image.pk}/versions/{latest.pk}/{decision}"
        return bool(path) and self.attempt(self.lead, path, **body)

    def approve(self, image):
        return self.decide(image, "approve")

    def unapprove(self, image):
        return self.decide(image, "unapprove")

    def give_back(self, image):
        if not self.decide(image, "return", comments=COMMENTS):
            return False
        holder = self.lead.get(f"images/{image.pk}")["grader"]
        assert holder in {by["username"] for one in self.versions(image) for by in one["authors"]}
        return True

    def restore(self, image):
        versions = self.versions(image)
        path = versions and f"images/{image.pk}/versions/{self.rng.choice(versions)['id']}/restore"
        return bool(path) and self.attempt(self.somebody(image), path, key=secrets.token_hex(8))

    def edit_blind(self, image):
        """Also in a tab whose grading has since been withdrawn, or submitted."""
        second = self.second_grader(image)
        if (second, image, True) not in self.tabs or self.rng.random() < 0.5:
            self.lead.assign([image], [second.user], blind=True)
        if image.pk not in second.queue() and (second, image, True) not in self.tabs:
            return False
        self.change(tab := self.tab(second, image, blind=True), image)
        return self.save(second, image, tab)

    def submit_blind(self, image):
        tab = self.tabs.get((self.second_grader(image), image, True))
        return bool(tab) and tab.try_to_submit().status_code == 200

    def withdraw(self, image):
        return self.lead.post("images/unassign", image_ids=[image.pk], blind=True)["images"] > 0

    def settle(self, image):
        if image.pk not in [one["image_id"] for one in self.lead.get("second-gradings")["results"]]:
            return False
        found = self.lead.get(path := f"images/{image.pk}/settlement")
        sides = [self.rng.choice(["first", "second"]) for _ in found["disputes"]]
        return self.attempt(
            self.lead, path, first_version_id=found["first_version_id"], sides=sides
        )


WEIGHTS = {
    Team.edit: 4,
    Team.edit_offline: 2,
    Team.submit: 5,
    Team.approve: 2,
    Team.unapprove: 1,
    Team.give_back: 2,
    Team.restore: 2,
    Team.edit_blind: 3,
    Team.submit_blind: 1,
    Team.withdraw: 1,
    Team.settle: 2,
}


def assert_a_lead_vouches_for_the_reference(team, image):
    for version in team.versions(image):
        if version["is_reference"]:
            assert version["grading_pass"] == "main"
            assert version["origin"] == "settled" or version["reviewer"] == "lead"
            assert version["review"] in ("", "approved")


@pytest.mark.parametrize("seed", range(2))
def test_every_saved_edit_is_in_the_history_under_its_author(seat, project, lead, seed):
    rng, boss = random.Random(seed), seat(lead)
    boss.set(review_required=True)
    graders = [seat(make_member(project, f"grader{n}", Role.GRADER)) for n in range(3)]
    pixels = {Modality.CONFOCAL: np.ones((SIDE_PX, SIDE_PX), np.uint8)}
    sample = LabelledImage("", "", pixels, Points.at(LATTICE))
    images = [make_image(project, sample=sample) for _ in graders]
    for image in images:
        propose(image)
    team, done = Team(boss, graders, images, rng), Counter()

    for action in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=220):
        image = rng.choice(images)
        done[action] += action(team, image)
        assert_a_lead_vouches_for_the_reference(team, image)
    assert [action.__name__ for action in WEIGHTS if not done[action]] == []
    # Whatever has not been submitted yet must outlast being replaced.
    for image in images:
        team.withdraw(image)
        boss.post(f"images/{image.pk}/versions/{team.versions(image)[-1]['id']}/restore", key="end")

    history = {
        image: [boss.get(f"images/{image.pk}/versions/{one['id']}") for one in team.versions(image)]
        for image in images
    }
    for image, author, is_blind, number, change in team.saved:
        holder = next(
            one
            for one in reversed(history[image])
            if one["number"] > number
            and one["origin"] in ("submitted", "set_aside")
            and (one["grading_pass"] == "blind") == is_blind
        )
        place = change["after"] or change["before"]
        is_marked = (place["x"], place["y"]) in {(p["x"], p["y"]) for p in holder["points"]}
        assert is_marked == bool(change["after"])
        assert author in [one["username"] for one in holder["authors"]]
