import pytest

from ml.acquisitions import pair_channels
from ml.errors import InputError
from ml.folders import find_images, find_marks, load_labelled
from ml.points import Kind
from ml.samples import Modality
from ml.simulator import simulate
from tests.lab_files import image, matlab_list, tiff, write
from tests.requirements import real_data


def test_real_triplets_become_three_images_of_three_channels():
    acquisitions = pair_channels(find_images(real_data("multimodal")))
    assert [list(each.read()) for each in acquisitions] == [["confocal", "split", "dark-field"]] * 3


def test_channels_of_different_sizes_are_refused(tmp_path):
    write(tmp_path, {"a_confocal.tif": image(), "a_split_det.tif": image(shape=(30, 40))})
    with pytest.raises(InputError, match=r"a_split_det\.tif: is 40 x 30 px.* is 50 x 30 px"):
        pair_channels(find_images(tmp_path))[0].read()


def test_a_name_reused_in_each_subjects_folder_gets_its_own_points(tmp_path):
    for number, subject in enumerate(("anna", "bert"), 2):
        write(tmp_path / subject, {"roi.tif": image(number), "ROI_coords.CSV": f"{number},9\n"})
    labelled = load_labelled(tmp_path, tmp_path)
    assert {each.subject: each.points.xy[0, 0] for each in labelled} == {"anna": 1, "bert": 2}


def test_a_graders_marks_are_taken_over_a_detectors_but_equals_are_not_guessed_between(tmp_path):
    write(tmp_path, {"a.tif": image(), "cnn/a.csv": "2,2\n", "other/a.csv": "3,3\n"})
    with pytest.raises(InputError, match="holds different points for the same image"):
        load_labelled(tmp_path, tmp_path)
    write(tmp_path, {"a_manualcoord.txt": "5\t5\n"})
    assert load_labelled(tmp_path, tmp_path)[0].points.xy.tolist() == [[4, 4]]


def test_the_pixels_give_the_channel_that_no_name_or_option_gives(tmp_path):
    sample = simulate(eccentricity_deg=2, seed=3)
    (confocal, split), xy = sample.channels.values(), sample.points.of_kind(Kind.CONE).xy
    for name, pixels in {"a": confocal, "b": split.T, "c_confocal": split}.items():
        marks = matlab_list(xy[:, ::-1] if name == "b" else xy)
        write(tmp_path, {f"{name}.tif": tiff(pixels), f"{name}.csv": marks})

    def channels_and_noted(modality=None):
        notes = []
        labelled = load_labelled(tmp_path, tmp_path, modality=modality, tell=notes.append)
        return [next(iter(each.channels)) for each in labelled], [note[0] for note in notes]

    assert channels_and_noted() == (["confocal", "split", "confocal"], ["b", "c"])
    assert channels_and_noted(Modality.SPLIT) == (["split"] * 3, ["a"])


def test_the_published_marks_and_detections_all_find_their_images():
    folder = real_data("cunefare", "Split Detector")
    labelled = load_labelled(folder / "Validation Images", folder / "Validation Manual Coord")
    assert len(labelled) == 40
    assert all(each.region.is_whole and each.eccentricity_deg for each in labelled)
    acquisitions = pair_channels(find_images(folder / "Validation Images"))
    for method in ("CNN", "AFLD"):
        assert all(find_marks(acquisitions, folder / f"Validation {method} Coord").by_image)


def test_no_graders_marks_on_the_real_training_images_are_doubted():
    folder, notes = real_data("cunefare", "Split Detector"), []
    images, points = folder / "Training Images", folder / "Training Manual Coord"
    assert (len(load_labelled(images, points, tell=notes.append)), notes) == (184, [])


def test_a_folder_and_a_name_that_spell_one_code_differently_are_one_subject(tmp_path):
    write(tmp_path / "jc_0002", {"roi.tif": image(2), "roi_coords.csv": "2,9\n"})
    write(tmp_path / "more", {"JC_0002_a.tif": image(3), "JC_0002_a_coords.csv": "2,9\n"})
    first, second = load_labelled(tmp_path, tmp_path)
    assert first.subject == second.subject
