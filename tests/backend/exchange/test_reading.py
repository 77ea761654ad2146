"""Files as labs keep them: each is read rightly, or asked about, or named as unused."""

import numpy as np
import pytest
from roifile import ROI_TYPE, ImagejRoi

from backend.annotations.models import Version
from backend.imaging.models import Image
from backend.imaging.pixels import load_channels
from ml.formats.columns import coneloop_csv
from ml.points import Kind, Points
from ml.simulator import simulate_cones
from tests.lab_files import image, lattice, matlab_list, pixels, point_rows, tiff

SAMPLE = simulate_cones(seed=1)
CONES, XY = tiff(SAMPLE.channels["confocal"]), SAMPLE.points.xy


def remarks(summary):
    return "\n".join(each["message"] for each in summary["remarks"])


def by_subject(field):
    return dict(Image.objects.values_list("batch__subject__code", field))


def test_nothing_crosses_from_one_subjects_folder_to_anothers(desk):
    files = {"P1/a_confocal.tif": image(1), "P2/a_split.tif": image(2), "P1/b.tif": image(3)}
    files |= {"P2/b.csv": "4,8\n", "sheet.csv": "image,subject,scale\na,P1,0.4\nb,P2,0.5\n"}
    summary = desk.take_in(files, subject_from="folder")
    found = Image.objects.values_list("batch__subject__code", "name", "um_per_px", "reference")
    assert set(found) == {
        ("P1", "a_confocal", 0.4, None),
        ("P2", "a_split", None, None),
        ("P1", "b", None, None),
    }
    assert "b.csv: matches no image; it lies in P2" in remarks(summary)
    assert "sheet.csv: rows not used, as they match no image: line 3 (b: it is about P2" in remarks(
        summary
    )


def test_a_rows_folders_find_its_image_and_a_row_that_fits_two_is_used_for_neither(desk):
    sheet = "image,subject,eccentricity\nP1\\roi.tif,P1,2\nP2/roi.tif,P2,5\nroi,,9\n"
    summary = desk.take_in({"P1/roi.tif": image(1), "P2/roi.tif": image(2), "sheet.csv": sheet})
    assert by_subject("eccentricity_deg") == {"P1": 2, "P2": 5}
    assert "line 4: 2 images are called roi" in remarks(summary)


@pytest.mark.parametrize(
    ("folder", "choices", "channel_sets"),
    [
        ("", {}, ["confocal+split"]),
        ("", {"visit": "baseline"}, ["confocal+split"]),
        ("", {"visit": "year1"}, ["confocal", "split"]),
        ("year1/", {}, ["confocal", "split"]),
        ("", {"subject": "P2"}, ["confocal", "split"]),
    ],
)
def test_a_later_channel_joins_only_its_own_subject_and_visit(desk, folder, choices, channel_sets):
    desk.take_in({"JC_0002_confocal.tif": image(1)}, visit="baseline")
    desk.take_in({f"{folder}JC_0002_split.tif": image(2)}, **choices)
    assert sorted(Image.objects.values_list("channel_set", flat=True)) == channel_sets
    assert Image.objects.get(name="JC_0002_confocal").batch.label == "baseline"


def test_a_stray_table_changes_no_scale(desk):
    files = {"JC_0002_a.tif": image(), "scales.csv": "JC_0002,0.45\nJC_0009,0.5\n"}
    stray = {"quality.csv": "image,quality\nJC_0002_a,4\n", "ages.csv": "JC_0002,19\n"}
    summary = desk.take_in(files | stray)
    assert Image.objects.get().um_per_px == 0.45
    for unused in ("quality.csv: is not used", "ages.csv: is not used", "line 2 (JC_0009)"):
        assert unused in remarks(summary)


def test_a_calibration_that_a_table_contradicts_is_a_question(desk):
    calibrated = tiff(pixels(), imagej=True, resolution=(2, 2), metadata={"unit": "micron"})
    summary = desk.preview({"JC_0002.tif": calibrated, "scales.csv": "JC_0002,0.4\n"})
    (question,) = summary["questions"]
    assert {each["value"] for each in question["options"]} == {"calibration", "scales.csv"}
    assert desk.preview(um_per_px=0.45)["questions"] == []


def test_points_in_microns_wait_for_the_scale_that_puts_them_on_their_cells(desk):
    summary = desk.preview({"JC_0002.tif": CONES, "JC_0002.csv": point_rows("x,y", XY * 0.45)})
    assert "seem to be in µm" in remarks(summary)
    desk.add({"scales.csv": "JC_0002,0.45\n"})
    desk.take_in(None)
    np.testing.assert_allclose(Image.objects.get().reference.read_points().xy, XY)


def test_next_to_no_points_leave_an_image_unchecked(desk):
    desk.preview({"JC_0002.tif": CONES, "JC_0002.csv": "75,75\n"})
    assert "marks 1 of about" in desk.rows()[0]["notes"][0]
    desk.finish(desk.confirm(), desk.url)
    assert not Version.objects.exists()


def test_a_detectors_output_is_a_proposal_and_never_replaces_a_graders_marks(desk):
    found = {"JC_0002.csv": coneloop_csv(Points.at(XY[20:], score=0.9))}
    summary = desk.take_in({"JC_0002.tif": CONES} | found, split="train")
    assert summary["proposed_points"] == len(XY) - 20
    assert not Version.objects.exists()
    desk.take_in({"JC_0002_coords.csv": matlab_list(XY)})
    desk.take_in({"JC_0002.csv": coneloop_csv(Points.at(XY[30:], score=0.9))})
    assert Image.objects.get().reference.point_count == len(XY)
    desk.take_in(found, as_checked=True)
    assert Image.objects.get().reference.point_count == len(XY) - 20


def test_a_file_of_one_kind_leaves_the_other_alone(desk):
    cones = lattice(200, 100)
    desk.take_in({"JC_0002.tif": image(shape=(100, 200)), "JC_0002.csv": matlab_list(cones)})

    def after(files):
        desk.take_in(files)
        grading = Image.objects.get().reference.read_grading()
        assert grading.region.is_whole
        assert len({*grading.points.ids}) == len(grading.points)
        return [len(grading.points.of_kind(kind)) for kind in (Kind.CONE, Kind.ROD)], grading.kinds

    rods = {"JC_0002_rods.csv": matlab_list(cones[10:] + 1)}
    assert after(rods) == after(rods) == ([len(cones), len(cones) - 10], (Kind.CONE, Kind.ROD))
    assert Version.objects.count() == 2
    assert after({"JC_0002.csv": matlab_list(cones[3:])})[0] == [len(cones) - 3, len(cones) - 10]
    # Rods in one corner would give a density for the whole image.
    corner = lattice(60, 60) + 1
    partly = after({"JC_0002_rods.csv": matlab_list(corner)})
    assert partly == ([len(cones) - 3, len(corner)], (Kind.CONE,))


def test_each_frame_of_an_nih_stack_goes_to_its_page(desk):
    stack = tiff(np.stack([pixels(seed) for seed in range(3)]), photometric="minisblack")
    frames = "#frame,0\n3,7\n#frame,1\n#unchecked\n4,8\n5,9\n#frame,2\n6,6\n7,7\n8,8\n"
    desk.take_in({"JC_0002.tif": stack, "JC_0002.csv": frames}, pages="images", split="train")
    first, second, third = Image.objects.order_by("name")
    assert (first.reference.point_count, second.reference, third.reference.point_count) == (
        1,
        None,
        3,
    )
    assert len(second.proposals.get().read_points()) == 2


def test_a_hyperstacks_labels_name_its_channels_and_unlike_colours_are_asked_about(desk):
    planes = np.stack([pixels(seed) for seed in range(3)])
    labelled = tiff(planes, imagej=True, metadata={"Labels": ["split", "avg", "confocal"]})
    colours = tiff(np.moveaxis(planes + 1, 0, -1))
    (question,) = desk.preview({"JC_0002.tif": labelled, "JC_0003.tif": colours})["questions"]
    desk.take_in(None, answers={question["key"]: "split,dark-field,confocal"})
    for offset, stored in enumerate(Image.objects.order_by("name")):
        channels = load_channels(stored)
        np.testing.assert_array_equal(
            [channels[m] for m in ("split", "dark-field", "confocal")], planes + offset
        )


def test_the_points_in_a_tiffs_own_selection_are_offered(desk):
    roi = ImagejRoi.frompoints([[3, 7], [9, 9]])
    roi.roitype = ROI_TYPE.POINT
    content = tiff(pixels(), imagej=True, metadata={"ROI": roi.tobytes()})
    summary = desk.preview({"JC_0002.tif": content})
    assert (summary["points"], summary["questions"][0]["answer"]) == (0, "no")
    desk.take_in(None, answers={summary["questions"][0]["key"]: "yes"})
    assert Image.objects.get().reference.read_points().xy.tolist() == [[3, 7], [9, 9]]


def test_a_lone_avg_is_an_averaged_image_but_dark_field_beside_another_channel(desk):
    desk.take_in({"JC_0002_avg.tif": CONES, "JC_0003_confocal.tif": image(shape=SAMPLE.shape)})
    desk.take_in({"JC_0003_avg.tif": tiff(simulate_cones(seed=2).channels["confocal"])})
    assert by_subject("channel_set") == {"JC_0002": "confocal", "JC_0003": "confocal+dark-field"}


def test_a_subject_with_two_groups_is_a_question(desk):
    sheet = "image,group\nJC_0002_a,control\nJC_0002_b,ACHM\n"
    files = {"JC_0002_a.tif": image(1), "JC_0002_b.tif": image(2), "sheet.csv": sheet}
    (question,) = desk.preview(files)["questions"]
    desk.take_in(None, answers={question["key"]: "ACHM"})
    assert desk.project.subjects.get().group == "ACHM"


def test_a_channel_that_the_image_already_has_otherwise_is_named_as_not_imported(desk):
    pair = {"JC_0002_confocal.tif": image(1), "JC_0002_split.tif": image(2)}
    desk.take_in(pair)
    desk.preview(pair | {"JC_0002_split.tif": image(3)})
    assert desk.rows()[0]["notes"][0].startswith("JC_0002_split.tif is not imported")
