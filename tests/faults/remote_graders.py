"""Graders who work on a real server over HTTP, for the fault test and the load benchmark."""

import random
from collections import Counter
from urllib.parse import urljoin

import requests
from django.test import Client
from django.utils.crypto import get_random_string

from backend.annotations.changes import random_id
from backend.annotations.models import Edit
from tests.backend.annotations.tabs import Tab, placed


class SignedIn:
    """An HTTP client with a browser's cookies."""

    def __init__(self, url, user):
        signing_in, csrf = Client(), get_random_string(32)
        signing_in.force_login(user)
        self.url, self.http = url, requests.Session()
        self.http.trust_env = False
        session = signing_in.cookies["sessionid"].value
        self.http.cookies.update({"sessionid": session, "csrftoken": csrf})
        self.http.headers["X-CSRFToken"] = csrf

    def get(self, path, query=None):
        return self.http.get(urljoin(self.url, path), params=query, timeout=60)

    def post(self, path, body):
        return self.http.post(urljoin(self.url, path), json=body, timeout=60)


class RemoteGrader:
    """Changes only its own share of an image's points, so that it knows how they must end up."""

    def __init__(self, url, user, image, *, share=0, shares=1):
        self.image, self.tab = image, Tab(SignedIn(url, user), image)
        self.chance = random.Random(user.pk)
        self.mine = [id_ for id_ in self.tab.points if id_ % shares == share]
        # Additions keep to a band of their own, or two of them could clash.
        self.band = (share / shares + 0.05, (share + 1) / shares - 0.05)
        self.intended, self.acknowledged = {}, []

    def edit(self):
        x = self.chance.uniform(0, self.image.width - 1)
        after = placed(x, self.image.height * self.chance.uniform(*self.band))
        action = self.chance.choice(["add", "move", "move", "remove"])
        if action == "add":
            self.mine.append(random_id())
        id_ = self.mine[-1] if action == "add" else self.chance.choice(self.mine)
        if action == "remove":
            self.mine.remove(id_)
            after = None
        self.intended[id_] = after
        self.tab.set(id_, after)

    def save(self):
        keys = [edit["key"] for edit in self.tab.unsent]
        self.tab.sync()
        self.acknowledged += keys

    def edits_not_saved_once(self):
        saved = Counter(Edit.objects.filter(draft__image=self.image).values_list("key", flat=True))
        return [key for key in self.acknowledged if saved[key] != 1]

    def points_not_as_intended(self):
        points = Tab(self.tab.client, self.image).points
        return [id_ for id_, state in self.intended.items() if points.get(id_) != state]
