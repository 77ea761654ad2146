"""Past a limit comes a clear refusal, before the memory would be spent."""

import io
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
import tifffile

from ml import limits
from ml.errors import InputError
from ml.formats.read import read_marks
from ml.images.read import read_header, read_image
from tests.lab_files import by_pillow, mat, pixels, tiff, write, zipped


def png_claiming(side):
    content = bytearray(by_pillow(pixels(), "PNG"))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    return content


def jpeg_claiming(side):
    content = bytearray(by_pillow(pixels(), "JPEG"))
    struct.pack_into(">HH", content, content.index(b"\xff\xc0") + 5, side, side)
    return content


def bmp_claiming(side):
    content = bytearray(by_pillow(pixels(), "BMP"))
    struct.pack_into("<ii", content, 18, side, side)
    return content


def tiff_claiming(side):
    buffer = io.BytesIO(tiff(pixels(), metadata=None))
    with tifffile.TiffFile(buffer) as file:
        for tag in ("ImageWidth", "ImageLength", "RowsPerStrip"):
            file.pages.first.tags[tag].overwrite(side)
    return buffer.getvalue()


def mat_claiming(variable, shape):
    content = mat(**{variable: np.zeros((7, 3))})
    return content.replace(struct.pack("=ii", 7, 3), struct.pack("=ii", *shape))


def zip_claiming(name, size):
    content = bytearray(zipped({name: bytes(100)}))
    struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, size)
    return content


def refusal(read, path, most_mb=20):
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=f"^{path.name}: ") as caught:
            read(path)
        assert tracemalloc.get_traced_memory()[1] < most_mb * limits.MB
    finally:
        tracemalloc.stop()
    return str(caught.value)


@pytest.mark.parametrize(
    "claiming",
    [png_claiming, jpeg_claiming, bmp_claiming, tiff_claiming, lambda n: mat_claiming("I", (n, n))],
)
def test_the_pixel_limit_lies_above_a_large_montage(tmp_path, claiming):
    assert read_header(io.BytesIO(claiming(20_000))).shapes == ((20_000, 20_000),)
    path = write(tmp_path, {"image": claiming(60_000)})
    assert "60,000 x 60,000 px, over the limit" in refusal(read_image, path)


def test_a_video_has_too_many_pages(tmp_path):
    path = write(tmp_path, {"a.tif": tiff(np.zeros((1001, 5, 5), np.uint8))})
    assert "limit of 1,000 pages" in refusal(read_image, path)


@pytest.mark.parametrize("name", ["a.csv", "a.xml", "a.json", "a.roi"])
def test_an_oversized_point_file_is_not_read(tmp_path, name):
    with (tmp_path / name).open("wb") as file:
        file.truncate(201 * limits.MB)
    assert "over the limit of 200 MB" in refusal(read_marks, tmp_path / name)


@pytest.mark.parametrize("end", ["\n", "\r"])
def test_too_many_rows_are_not_parsed(tmp_path, end):
    path = write(tmp_path, {"a.csv": f"4,8{end}" * 5_000_000})
    assert "limit of 2,000,000 points" in refusal(read_marks, path, most_mb=100)


def test_too_many_points_in_a_mat_file_are_not_loaded(tmp_path):
    path = write(tmp_path, {"a.mat": mat_claiming("conelocs", (90_000_000, 3))})
    assert "limit of 2,000,000 points" in refusal(read_marks, path)


@pytest.mark.parametrize(("name", "member"), [("a.zip", "a.roi"), ("a.xlsx", "xl/workbook.xml")])
def test_a_roi_set_or_a_workbook_that_would_expand_too_far_is_not_unpacked(tmp_path, name, member):
    path = write(tmp_path, {name: zip_claiming(member, 3 * limits.GB)})
    assert "would expand to 3,000 MB" in refusal(read_marks, path)
