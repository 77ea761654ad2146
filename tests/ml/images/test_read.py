import io

import numpy as np
import PIL.Image
import pytest
import tifffile

from ml.errors import InputError
from ml.folders import find_images
from ml.images.read import read_header, read_image, read_labels, read_pages
from tests.lab_files import by_pillow, pixels, tiff, write
from tests.requirements import real_data

GREY = pixels()
RGBA = np.dstack([GREY, GREY, GREY, np.full_like(GREY, 255)])


def read(content, page=None):
    return read_image(io.BytesIO(content), page)


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "uint32", "float32", "float64"])
@pytest.mark.parametrize(
    "options",
    [{}, {"compression": "lzw"}, {"bigtiff": True}, {"byteorder": ">"}, {"tile": (16, 16)}],
)
def test_a_tiff_gives_its_values_as_stored(dtype, options):
    stored = pixels(dtype=dtype)
    found = read(tiff(stored, **options))
    assert found.dtype == stored.dtype
    np.testing.assert_array_equal(found, stored)


GREY_FILES = {
    "RGB TIFF": tiff(RGBA[..., :3]),
    "RGBA TIFF": tiff(RGBA),
    "planar RGB TIFF": tiff(np.stack([GREY] * 3), photometric="rgb", planarconfig="separate"),
    "white-is-zero TIFF": tiff(255 - GREY, photometric="miniswhite"),
    "TIFF with a grey table": by_pillow(GREY, "TIFF", "P"),
    "TIFF with an orientation": tiff(GREY, extratags=[(274, "H", 1, 6, True)]),
    "PNG": by_pillow(GREY, "PNG"),
    "PNG with a palette": by_pillow(GREY, "PNG", "P"),
    "PNG with transparency": by_pillow(GREY, "PNG", "LA"),
    "RGBA PNG": by_pillow(RGBA, "PNG"),
    "BMP": by_pillow(GREY, "BMP"),
    "RGB BMP": by_pillow(GREY, "BMP", "RGB"),
}


@pytest.mark.parametrize("kind", GREY_FILES)
def test_a_grey_image_is_the_same_however_it_was_saved(kind):
    np.testing.assert_array_equal(read(GREY_FILES[kind]), GREY)


def test_a_png_keeps_sixteen_bits():
    deep = GREY.astype(np.uint16) * 300
    np.testing.assert_array_equal(read(by_pillow(deep, "PNG")), deep)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_an_exif_orientation_moves_no_pixel(kind):
    spot, exif = np.zeros((30, 50), np.uint8), PIL.Image.Exif()
    spot[7, 3], exif[274] = 255, 6
    found = read(by_pillow(spot, kind, exif=exif, quality=100))
    assert found.shape == (30, 50)
    assert np.unravel_index(found.argmax(), found.shape) == (7, 3)


def test_several_pages_need_a_choice():
    stack = tiff(np.stack([GREY, GREY + 1]), photometric="minisblack")
    with pytest.raises(InputError, match="has 2 pages"):
        read(stack)
    np.testing.assert_array_equal(read(stack, page=1), GREY + 1)


def test_nan_pixels_become_padding_and_are_counted():
    stored = pixels(dtype=np.float32)
    stored[:2] = np.nan
    (page,) = read_pages(io.BytesIO(tiff(stored)))
    found, notes = page.pixels, page.notes
    assert (found[:2] == 0).all()
    np.testing.assert_array_equal(found[2:], stored[2:])
    assert notes[0].startswith("100 pixels are NaN")


def test_imagej_calibration_is_read_but_a_printing_resolution_is_not():
    calibrated = tiff(GREY, imagej=True, resolution=(2, 2), metadata={"unit": "micron"})
    assert read_header(io.BytesIO(calibrated)).um_per_px == 0.5
    assert read_header(io.BytesIO(tiff(GREY, resolution=(72, 72)))).um_per_px is None
    absurd = tiff(GREY, imagej=True, resolution=(0.01, 0.01), metadata={"unit": "micron"})
    assert read_header(io.BytesIO(absurd)).um_per_px is None


@pytest.mark.parametrize("kind", ["TIFF", "PNG", "JPEG", "BMP"])
@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.9])
def test_a_truncated_image_is_named_with_its_cause(tmp_path, kind, share):
    whole = by_pillow(pixels(shape=(100, 100)), kind)
    path = write(tmp_path, {"cut.tif": whole[: int(len(whole) * share)]})
    with pytest.raises(InputError, match=r"^cut\.tif: .*(truncated|empty)"):
        read_image(path)


@pytest.mark.parametrize(
    "folder", ["multimodal", "sixteen-bit", "padded-fovea", "conemapper", "nei-split", "rgba"]
)
def test_other_labs_images_are_read(folder):
    for path in find_images(real_data(folder)):
        found = read_image(path)
        assert found.ndim == 2
        assert found.std() > 5


def ome(**metadata):
    return tiff(GREY, ome=True, metadata=metadata)


def imagej(resolution, unit="micron"):
    return tiff(GREY, imagej=True, resolution=resolution, metadata={"unit": unit})


@pytest.mark.parametrize(
    ("content", "scale", "note"),
    [
        (ome(PhysicalSizeX=0.5, PhysicalSizeY=0.5), 0.5, None),
        (ome(PhysicalSizeX=450, PhysicalSizeXUnit="nm"), 0.45, None),
        (ome(), None, None),
        (ome(PhysicalSizeX=0.45, PhysicalSizeY=0.6), None, "not square"),
        (imagej((2, 1.5)), None, "not square, but 0.5 µm wide and 0.6667 µm high"),
        (imagej((0.01, 0.01)), None, "100 µm per pixel, not between"),
        (imagej((500, 500), "degree"), None, "its unit, degree, is not a length"),
    ],
)
def test_a_calibration_gives_the_scale_or_says_why_not(content, scale, note):
    header = read_header(io.BytesIO(content))
    assert header.um_per_px == scale
    assert [note in each for each in header.notes] == [True] * bool(note)


def test_a_palette_gives_its_brightness_but_a_ramp_of_colours_only_shows_the_values():
    order = np.random.default_rng(0).permutation(256)
    tinted = np.array([order, order * 0.9, order]).astype(np.uint16) * 256
    indices = np.argsort(order)[GREY].astype(np.uint8)
    assert np.corrcoef(read(tiff(indices, colormap=tinted)).ravel(), GREY.ravel())[0, 1] > 0.999
    green = np.outer([0, 256, 0], np.arange(256)).astype(np.uint16)
    np.testing.assert_array_equal(read(tiff(GREY, colormap=green)), GREY)
    np.testing.assert_array_equal(read_labels(io.BytesIO(tiff(indices, colormap=tinted))), indices)


def test_colours_that_are_different_pictures_are_told_from_a_tint():
    planes = np.dstack([pixels(1), pixels(2), pixels(3)])
    tinted = (GREY[..., None] * (1, 0.8, 0.3)).astype(np.uint8)
    found = [
        next(read_pages(io.BytesIO(tiff(each)))).has_unlike_colours for each in (planes, tinted)
    ]
    assert found == [True, False]
    np.testing.assert_array_equal(read(tiff(planes), page=2), pixels(2))


def test_reading_a_stack_page_by_page_does_not_parse_it_all_each_time(tmp_path, monkeypatch):
    stack = np.stack([pixels(seed, (8, 8)) for seed in range(40)])
    path = write(tmp_path, {"a.tif": tiff(stack, photometric="minisblack")})
    parsed, parse = [], tifffile.TiffPage.__init__
    monkeypatch.setattr(
        tifffile.TiffPage, "__init__", lambda *given, **named: parsed.append(parse(*given, **named))
    )
    np.testing.assert_array_equal([read_image(path, page) for page in range(40)], stack)
    assert len(parsed) < 5 * 40
