from functools import cache

import numpy as np
import pytest

from backend.jobs.execution import run_here
from backend.jobs.models import Job, JobState
from ml.samples import Modality
from ml.simulator.files import visit_files
from ml.simulator.visit import simulate_visit
from tests.backend.exchange.conftest import Desk
from tests.backend.seats import Seat


@cache
def simulated(channels=(Modality.CONFOCAL,), **options):
    """A visit and its files: four tiles round the fovea of a left eye, unless told otherwise."""
    visit = simulate_visit(**{"grid": 2, "arm": 0, "strangers": 0, "tile_px": 200} | options)
    return visit, dict(visit_files(visit, channels))


class Bench(Seat):
    """A lead at a montage's page. Tiles go by their video numbers, from 1."""

    def __init__(self, user, project):
        super().__init__(user, project)
        self.desk = Desk(self.client, project)

    def take_in(self, *, without=(), split="train", **options):
        self.visit, files = simulated(**options)
        kept = {name: file for name, file in files.items() if not any(w in name for w in without)}
        self.desk.take_in(kept, split=split, visit="first")
        return self

    def work(self):
        """Runs the montages' jobs, and spares the time of the others."""
        while job := Job.objects.filter(kind="montage", state=JobState.QUEUED).first():
            run_here(job.pk)
            job.refresh_from_db()
            assert job.state == JobState.DONE, job.error
        return self

    def place(self, **more):
        image = self.project.images.earliest("name")
        self.id = self.post("montages", visit_id=image.batch_id, eye=image.eye, **more)["id"]
        self.path = f"montages/{self.id}"
        return self.work()

    @property
    def montage(self):
        return self.get(self.path)

    def image(self, video):
        images = self.project.images.model.with_deleted.filter(project=self.project)
        return images.filter(name__contains=f"_{video:04}").earliest("pk")

    def tile(self, video):
        return next(t for t in self.montage["tiles"] if t["image_id"] == self.image(video).pk)

    def pieces(self):
        """The video numbers of each piece."""
        pieces = {}
        for tile in self.montage["tiles"]:
            if tile["place"]:
                video = int(tile["name"].split("_")[4])
                pieces.setdefault(tile["place"]["piece"], []).append(video)
        return [pieces[number] for number in sorted(pieces)]

    def true_fovea(self):
        """On the canvas."""
        tile, xy = self.visit.fovea
        place = self.tile(int(tile.video))["place"]
        offset = (xy - (np.array(tile.shape[::-1]) - 1) / 2) @ [1, 1j]
        turned = offset * place["scale"] * np.exp(1j * np.radians(place["rotation_deg"]))
        return np.add(place["centre"], (turned.real, turned.imag))

    def set_fovea(self, xy=None, **options):
        x, y = self.true_fovea() if xy is None else xy
        body = {"revision": self.montage["revision"], "x": x, "y": y}
        self.send("put", f"{self.path}/fovea", body, **options)
        return self

    def leave_out(self, video, left_out=True):
        self.post(f"{self.path}/leave-out", image_id=self.image(video).pk, left_out=left_out)

    def mend(self, route, videos, **body):
        return self.post(route, image_ids=[self.image(video).pk for video in videos], **body)

    def positions(self):
        """Each live image's (temporal, superior), by video number."""
        rows = self.project.images.values_list("name", "position_temporal", "position_superior")
        return {int(name.split("_")[4]): tuple(position) for name, *position in rows}

    def assert_true_positions(self, videos, *, mirrored=False, times=1):
        """These tiles, and no others, lie where the simulator put them, to a cone or so."""
        positions = {video: at for video, at in self.positions().items() if at[0] is not None}
        assert sorted(positions) == sorted(videos)
        for video in videos:
            x, y = self.visit.tiles[video - 1].centre_px * self.visit.um_per_px * times
            assert positions[video] == pytest.approx((-x if mirrored else x, -y), abs=4 * times)


@pytest.fixture
def bench(lead, project):
    return Bench(lead, project)


@pytest.fixture
def placed(bench):
    """Four joined tiles, with their fovea."""
    return bench.take_in().place().set_fovea()
