"""People at work in a project, through the API alone, on images that take no time to make."""

from types import SimpleNamespace

import numpy as np
from rest_framework.test import APIClient

from backend.imaging.models import Image
from ml.points import Points
from ml.samples import LabelledImage, Modality
from tests.backend.annotations.tabs import LATTICE, Tab, propose
from tests.factories import make_image


def plain_image(project, **fields):
    """100 x 80 px of noise, with the twelve points of `LATTICE` proposed."""
    noise = np.random.default_rng(Image.with_deleted.count()).integers(1, 200, (80, 100), np.uint8)
    sample = LabelledImage("", "", {Modality.CONFOCAL: noise}, Points.at(LATTICE))
    image = make_image(project, sample=sample, **fields)
    propose(image)
    return image


def plain_images(project, count, **fields):
    return [plain_image(project, **fields) for _ in range(count)]


def ids(things):
    return [thing.pk for thing in things]


class Seat:
    """A signed-in person. A path that starts with no slash is below the project's own."""

    def __init__(self, user, project):
        self.user, self.project, self.client = user, project, APIClient()
        self.client.default_format = "json"
        self.client.force_login(user)

    def send(self, method, path, data=None, *, expect=None):
        """The answer's JSON. By default, the request must succeed."""
        if not path.startswith("/"):
            path = f"/api/projects/{self.project.pk}/{path}".rstrip("/")
        response = getattr(self.client, method)(path, data)
        status = response.status_code
        assert status == expect if expect else status < 300, (status, response.content)
        return response.json() if response.content else None

    def get(self, path, *, expect=None, **query):
        return self.send("get", path, query, expect=expect)

    def post(self, path, *, expect=None, **body):
        return self.send("post", path, body, expect=expect)

    def set(self, **settings):
        self.send("patch", "", settings)

    def assign(self, images, to, **more):
        """How many were assigned."""
        return self.post("images/assign", image_ids=ids(images), grader_ids=ids(to), **more)[
            "images"
        ]

    def queue(self):
        return [entry["image_id"] for entry in self.get("queue")["results"]]

    def listed(self, **filters):
        return [image["id"] for image in self.get("images", **filters)["results"]]

    def known(self, image):
        """The image with the id by which this person knows it: a stand-in, if they are masked."""
        (pk,) = self.listed(search=image.masked_name)
        return SimpleNamespace(project_id=image.project_id, pk=pk)

    def open(self, image):
        return Tab(self.client, image)

    def submit(self, image):
        return self.open(image).submit()
