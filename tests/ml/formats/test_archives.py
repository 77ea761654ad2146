import struct
from pathlib import PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.formats.archives import safe_file_name, unpack
from tests.lab_files import write, zipped


def test_no_member_lands_outside_the_folder(tmp_path):
    names = ["../up.txt", f"{tmp_path}/absolute.txt", "a\\..\\..\\up.txt", "a/fine.txt"]
    path = write(tmp_path, {"in/a.zip": zipped(dict.fromkeys(names, "text"))})
    *refused, (_, fine) = unpack(path, tmp_path / "in" / "out")
    assert ["leads outside" in str(error) for _, error in refused] == [True] * 3
    assert list(tmp_path.rglob("*.txt")) == [fine]


def claiming(size):
    content = bytearray(zipped({"a.tif": bytes(10_000)}))
    struct.pack_into("<I", content, content.index(b"PK\1\2") + 24, size)
    return bytes(content)


def test_an_archive_that_would_expand_too_far_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(InputError, match="would expand to 3,000 MB, over the limit of 500 MB"):
        list(unpack(write(tmp_path, {"a.zip": claiming(3 * 10**9)}), tmp_path / "out"))
    assert not (tmp_path / "out").exists()


def test_a_member_that_understates_its_size_is_cut_off_and_refused(tmp_path):
    ((_, error),) = unpack(write(tmp_path, {"a.zip": claiming(10)}), tmp_path / "out")
    assert "truncated or damaged" in str(error)
    assert all(path.stat().st_size <= 10 for path in tmp_path.rglob("*.tif"))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text() | st.sampled_from(["..", "../a", "C:a", "NUL", "com1.tif", "é" * 300]))
def test_any_text_makes_one_harmless_path_segment(text):
    name = safe_file_name(text)
    assert PureWindowsPath(name).parts == (name,)
    assert name.strip(".")
    assert name.upper().partition(".")[0] not in ("NUL", "COM1")
    assert len(name.encode()) < 255
