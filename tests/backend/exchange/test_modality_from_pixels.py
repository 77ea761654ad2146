import numpy as np
import pytest

from backend.imaging.models import Image
from backend.imaging.pixels import load_channels
from ml.simulator import simulate
from tests.lab_files import tiff

CONFOCAL, SPLIT = simulate(eccentricity_deg=2, seed=3).channels.values()
TAKEN = "pixels look like split detection"


@pytest.mark.parametrize(
    ("name", "pixels", "choices", "channel", "note"),
    [
        ("a", CONFOCAL, {}, "confocal", None),
        ("a", SPLIT, {}, "split", TAKEN),
        ("a", SPLIT.T, {}, "split", TAKEN),
        ("a", np.zeros_like(SPLIT), {}, "confocal", None),
        ("a_split", SPLIT, {}, "split", None),
        ("a_confocal", SPLIT, {}, "confocal", "read as confocal, but its pixels look like split"),
        ("a", SPLIT, {"modality": "confocal"}, "confocal", "its pixels look like split"),
        ("a", CONFOCAL, {"modality": "split"}, "split", "its pixels look like confocal"),
    ],
)
def test_a_choice_then_a_name_then_the_pixels_give_the_channel(
    desk, name, pixels, choices, channel, note
):
    desk.preview({f"JC_0002_{name}.tif": tiff(pixels)}, **choices)
    (row,) = desk.rows()
    assert row["channels"] == [channel]
    assert [note in each for each in row["notes"]] == [True] * bool(note)
    desk.finish(desk.confirm(), desk.url)
    np.testing.assert_array_equal(load_channels(Image.objects.get())[channel], pixels)


def test_channels_whose_names_are_swapped_are_both_noted(desk):
    desk.preview({"JC_0002_confocal.tif": tiff(SPLIT), "JC_0002_split.tif": tiff(CONFOCAL)})
    assert len(desk.rows()[0]["notes"]) == 2


def test_an_image_saved_anew_is_not_doubled_for_being_taken_for_another_channel(desk):
    desk.take_in({"JC_0002_a.tif": tiff(SPLIT)}, modality="confocal")
    summary = desk.take_in({"JC_0002_a.tif": tiff(SPLIT, compression="lzw")})
    assert summary["unchanged_images"] == 1
    assert Image.objects.get().channel_set == "confocal"
