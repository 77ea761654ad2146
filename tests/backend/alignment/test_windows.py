"""From a montage and a protocol to graded windows and the curve."""

import numpy as np
import pytest

from backend.accounts.projects import create_project
from backend.imaging.models import Image
from backend.imaging.windows import cut_windows
from ml.metrics.mosaic import mosaic_metrics
from ml.metrics.tessellation import tessellate
from ml.names import UM_PER_DEGREE
from ml.points import Points
from ml.regions import Region
from ml.samples import Modality
from ml.simulator.files import visit_files
from ml.simulator.visit import simulate_visit
from ml.windows import MERIDIANS, Cut
from tests.backend.analysis.marked import DENSITY_PER_MM2, check, lattice, report_tables
from tests.backend.exchange.conftest import Desk
from tests.backend.seats import Seat

PROTOCOL = {"meridians": list(MERIDIANS), "side_um": 24, "max_shift_um": 15}


class Sampling:
    """A lead at the Windows card of a montage, or of a stitched image."""

    def __init__(self, lab, path):
        self.lab, self.path = lab, f"{path}/windows"

    def define(self, *eccentricities_deg, **changes):
        body = PROTOCOL | {"eccentricities_deg": eccentricities_deg} | changes
        self.lab.send("put", "protocol", body)

    def place(self):
        self.lab.post(self.path)
        self.lab.run_jobs()
        return self.windows()

    def places(self):
        survey = self.lab.get(self.path)
        return {(one["meridian"], one["eccentricity_deg"]): one for one in survey["places"]}

    def windows(self):
        places = self.places().items()
        return {
            at: Image.objects.get(pk=w["image_id"]) for at, one in places if (w := one["window"])
        }

    def drag(self, place, by_px, **options):
        x, y = np.add(self.places()[place]["at"], by_px)
        body = {"meridian": place[0], "eccentricity_deg": place[1], "x": x, "y": y}
        body["revision"] = self.lab.get(self.path)["revision"]
        return self.lab.send("put", self.path, body, **options)


def montage_of(lab, visit):
    """The montage's path, once it has its true fovea."""
    lab.desk.take_in(dict(visit_files(visit, channels=[Modality.CONFOCAL])))
    made = lab.post("montages", visit_id=lab.project.images.first().batch_id, eye=visit.eye)
    lab.run_jobs()
    return f"montages/{made['id']}"


def click_fovea(lab, path, visit, off_px=(0, 0)):
    tile, xy = visit.fovea
    shown = lab.get(path)
    (corners,) = (one["place"]["outline"] for one in shown["tiles"] if tile.name in one["name"])
    first, right, _, below = np.array(corners)
    shares = (xy + 0.5) / tile.shape[::-1]
    x, y = first + shares[0] * (right - first) + shares[1] * (below - first) + off_px
    lab.send("put", f"{path}/fovea", {"revision": shown["revision"], "x": x, "y": y})


@pytest.mark.parametrize(("eye", "temporal_x"), [("OS", 1), ("OD", -1)])
def test_windows_land_where_the_protocol_says_on_the_true_retina(lab, eye, temporal_x):
    visit = simulate_visit(grid=2, arm=0, strangers=0, eye=eye)
    path = montage_of(lab, visit)
    sampling = Sampling(lab, path)
    sampling.define(0.2, 3)
    assert "fovea" in lab.post(sampling.path, expect=409)["detail"]
    click_fovea(lab, path, visit)
    windows, places = sampling.place(), sampling.places()

    assert set(windows) == {(meridian, 0.2) for meridian in MERIDIANS}
    assert {places[meridian, 3]["cause"] for meridian in MERIDIANS} == {"no tile lies there"}
    for (meridian, _), window in windows.items():
        tile, cut = window.tile_and_cut
        (simulated,) = (one for one in visit.tiles if one.name in tile.name)
        true_um = simulated.to_retina(np.array(cut.centre_px)) * (temporal_x, -1) * visit.um_per_px
        said_um = np.array([window.position_temporal, window.position_superior]) * UM_PER_DEGREE
        # Eye motion bends the tiles by a few pixels.
        assert said_um == pytest.approx(true_um, abs=4)
        assert np.hypot(*said_um - np.array(MERIDIANS[meridian]) * 0.2 * UM_PER_DEGREE) <= 15.5
        assert cut.side == round(24 / visit.um_per_px)
        assert (window.status, window.proposals.get().origin) == ("queued", "model")
    assert sampling.place() == windows

    if eye == "OD":
        return
    graded = windows["temporal", 0.2]
    lab.submit(graded)
    click_fovea(lab, path, visit, off_px=(-60, 0))
    assert sampling.windows() == {}
    again = sampling.place()
    assert not set(again.values()) & set(windows.values())
    (other,) = lab.get(sampling.path)["other_windows"]
    assert (other["image_id"], other["status"]) == (graded.pk, "checked")
    (row,) = lab.caught_up("analysis")["meridians"]
    moved_deg = 60 * visit.um_per_px / UM_PER_DEGREE
    assert row["meridian"] == "temporal"
    assert row["eccentricity_deg"] == pytest.approx(graded.eccentricity_deg + moved_deg, abs=0.01)

    density = lab.caught_up(f"{path}/density")
    true_cones = {cone for tile in visit.tiles for cone in tile.cones.ids.tolist()}
    gradable = 1 - density["ungradable_percent"] / 100
    assert density["cells"] == pytest.approx(len(true_cones) * gradable, rel=0.1)
    assert 50_000 < density["map"]["low"] < density["map"]["high"] < 300_000
    lab.post(f"{path}/leave-out", image_id=lab.get(path)["tiles"][0]["image_id"], left_out=True)
    assert lab.caught_up(f"{path}/density")["cells"] < density["cells"]


@pytest.fixture
def stitched(lab):
    """320 px of a lattice at 0.5 µm, with the fovea in the middle: 0.1° is 58 px."""
    fovea = {"fovea_x_px": 159.5, "fovea_y_px": 159.5, "temporal_direction_deg": 0}
    return lattice(lab.project, side=320, checked=False, **fovea)


def test_graded_work_never_moves_and_nothing_is_sampled_twice(lab, seat, grader, stitched):
    sampling = Sampling(lab, f"images/{stitched.pk}")
    sampling.define(0.15)
    temporal, superior, nasal, inferior = places = [(meridian, 0.15) for meridian in MERIDIANS]
    first = sampling.place()
    assert seat(grader).queue() == [first[place].pk for place in places]

    seat(grader).open(first[temporal]).add(60, 60).sync()
    assert "has begun" in sampling.drag(temporal, (0, 30), expect=409)["detail"]
    assert "another window" in sampling.drag(nasal, (87, 87), expect=400)["detail"]
    assert "no tile" in sampling.drag(nasal, (-500, 0), expect=400)["detail"]
    seat(grader).open(first[nasal])
    sampling.drag(nasal, (0, 60))
    dragged = sampling.windows()[nasal]
    assert sampling.places()[nasal]["shift_um"] == pytest.approx(30, abs=0.5)
    # It was open, so edits may still wait in a browser.
    assert [one["id"] for one in lab.get("deleted-images")["results"]] == [first[nasal].pk]

    seat(grader).post(f"images/{first[inferior].pk}/skip", reason="Blurred")
    assert "another window" in sampling.drag(inferior, (10, 0), expect=400)["detail"]
    sampling.define(0.15, side_um=None, bound_cells=20, max_shift_um=40)
    second = sampling.place()
    assert second[temporal] == first[temporal]
    assert second[temporal].cut == first[temporal].cut
    assert second[superior] != first[superior]
    assert second[inferior] != first[inferior]
    assert dragged not in Image.objects.all(), "nobody had worked on it, and it had the old size"
    squares = [one.cut.square for one in stitched.windows.all()]
    assert sum((a & b).area for a in squares for b in squares if a is not b) == 0


def test_a_test_subjects_windows_are_graded_blind_and_show_no_models_points(
    lab, seat, grader, grader2, viewer
):
    visit = simulate_visit(grid=2, arm=0, strangers=0)
    path = montage_of(lab, visit)
    lab.move(visit.subject, "test")
    click_fovea(lab, path, visit)
    sampling = Sampling(lab, path)
    sampling.define(0.2, meridians=["temporal"])
    (window,) = sampling.place().values()
    assert {one.origin for one in window.proposals.all()} == {"classical"}
    assert lab.caught_up(f"{path}/density")["map"] is None
    seat(viewer).get(f"{path}/density")
    lab.run_jobs()
    assert seat(viewer).get(f"{path}/density")["map"]
    assert seat(grader).get(f"{path}/density")["map"] is None

    seat(grader).submit(window)
    assert lab.assign([window], [grader2], blind=True) == 1
    (place,) = seat(grader2).get(sampling.path)["places"]
    assert place["window"]["status"] == "queued"
    seat(grader2).open(window).add(66, 66).submit()
    settlement = f"images/{window.pk}/settlement"
    found = lab.get(settlement)
    sides = ["second"] * len(found["disputes"])
    lab.post(settlement, first_version_id=found["first_version_id"], sides=sides)
    window.refresh_from_db()
    assert window.reference.origin == "settled"
    graded = Region(window.reference.read_region().graded).geometry(window.shape)
    assert graded.area == window.cut.side**2


def test_the_curve_the_table_and_the_report_come_from_checked_windows(lab, stitched):
    sampling = Sampling(lab, f"images/{stitched.pk}")
    sampling.define(0.1, 0.2, meridians=["nasal", "temporal"])
    windows = sampling.place()
    sampling.drag(("nasal", 0.2), (-12, 0))
    expected = {}
    for place, window in list(sampling.windows().items())[1:]:
        rows, columns = window.cut.slices
        window.sample, xy = stitched.sample, stitched.sample.points.xy
        points = Points.at(xy - (columns.start, rows.start))
        check(window, points=points[(points.xy >= 0).all(axis=1)])
        per_px2 = mosaic_metrics(tessellate(xy, window.cut.square))["bound_density"]
        assert 1e6 * per_px2 / 0.5**2 == pytest.approx(DENSITY_PER_MM2)
        expected[place[0], round(window.eccentricity_deg, 2)] = pytest.approx(DENSITY_PER_MM2)
    assert set(expected) == {("nasal", 0.1), ("temporal", 0.2), ("nasal", 0.22)}

    (for_training,) = cut_windows([(stitched, Cut(200, 10, 60))])
    lab.submit(for_training)
    rows = lab.caught_up("analysis")["meridians"]
    assert {
        (r["meridian"], round(r["eccentricity_deg"], 2)): r["density"] for r in rows
    } == expected
    cut = [row for row in lab.table() if row["protocol_meridian"]]
    assert windows["temporal", 0.1].name not in {row["image"] for row in cut}, "it is unchecked"
    assert {(row["sample"], row["meridian"], row["protocol_eccentricity_deg"]) for row in cut} == {
        ("window", "nasal", "0.1"),
        ("window", "temporal", "0.2"),
        ("window", "nasal", "0.2"),
    }
    report = lab.download("report")
    (table,) = (one for one in report_tables(report) if "Meridian" in one[0])
    assert [(row["Meridian"], row["Eccentricity (degrees)"]) for row in table] == [
        ("temporal", "0.2"),
        ("nasal", "0.1"),
        ("nasal", "0.22"),
    ]
    assert "3 windows with a side of 24 µm" in report
    assert "at most 15 µm" in report
    assert "A lead placed 1 by hand" in report

    lab.desk.export()
    other = Seat(lab.user, create_project(name="Other", lead=lab.user))
    Desk(other.client, other.project).take_in({"export.zip": lab.desk.zip})
    copy = Sampling(other, f"images/{other.project.images.get(cut_from=None).pk}")
    copy.define(0.1, 0.2, meridians=["nasal", "temporal"])
    cuts = [{at: one.cut for at, one in each.windows().items()} for each in (sampling, copy)]
    assert cuts[0] == cuts[1]
