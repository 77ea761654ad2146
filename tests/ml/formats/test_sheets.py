from datetime import date, datetime

import pytest

from ml.errors import InputError
from ml.formats.facts import Facts
from ml.formats.scales import read_scales
from ml.formats.sheets import read_sheet
from ml.formats.tables import read_table
from ml.names import Position
from tests.lab_files import workbook, write


def table(tmp_path, content):
    name = "t.xlsx" if isinstance(content, bytes) else "t.csv"
    return read_table(write(tmp_path, {name: content}))


def scale_of(tmp_path, content, name):
    scales = read_scales(table(tmp_path, content))
    return scales.by_identifier[scales.identifier_in([name])]


def test_metricks_scale_follows_the_axial_length(tmp_path):
    facts = scale_of(tmp_path, "JC_0002,22.09,411\n", "x_jc_0002_OD")
    assert (facts.um_per_px, facts.axial_length_mm) == (pytest.approx(0.65168, abs=1e-5), 22.09)


def test_the_longest_identifier_wins(tmp_path):
    content = "Scales\nid;µm per pixel\nJC_10;0,4\nJC_1005;0,5\nJC;0,6\n"
    assert scale_of(tmp_path, content, "JC_1005_OS").um_per_px == 0.5


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,0,4255\n", "ambiguous"),
        ("a,22,09,411\n", "ambiguous"),
        ("a,0.4\nA,0.5\n", "line 2: A already has another scale"),
        ("a,0\n", "µm per pixel is 0"),
        ("a,411,22.09\n", "axial length in mm is 411"),
        ("a,0.4\nb,\n", "line 2: µm per pixel is missing"),
    ],
)
def test_a_doubtful_scale_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_scales(table(tmp_path, content))


def facts_for(tmp_path, content, name):
    return read_sheet(table(tmp_path, content)).facts_for([name], Facts.from_name(name))


@pytest.mark.parametrize(
    "content",
    [
        "image,subject,visit,eye,eccentricity,axial length,group\n"
        "é 1.tif,Zoë,2024-02-20,OD,2.5,23.5,control\n",
        "Study 4\n\nFile Name;Subject ID;VISIT;Eye;Ecc. (°);Axial Length (mm);Group;Notes\r\n"
        "E\u0301 1;Zoë;20/02/2024;right;2,5;23,5 mm;control;ok\r\n",
        workbook(
            [
                ["Group", "AL", "Eccentricity", "Eye", "Date", "Subject", "Image"],
                ["control", 23.5, "2.5 deg", "R", datetime(2024, 2, 20), "Zoë", "é 1.TIF"],
            ]
        ),
    ],
    ids=["clean", "European", "Excel"],
)
def test_a_sheet_gives_the_same_facts_however_it_is_saved(tmp_path, content):
    assert facts_for(tmp_path, content, "é 1")[0] == Facts(
        subject="Zoë",
        group="control",
        visit="2024-02-20",
        date=date(2024, 2, 20),
        eye="OD",
        axial_length_mm=23.5,
        position=Position("deg", distance=2.5),
    )


def test_rows_by_subject_are_told_apart_by_eye_and_are_not_guessed_between(tmp_path):
    content = "subject,eye,axial length,group\nP12,OD,23,a\nP12,OS,24,a\nP120,OS,25,b\n"
    assert facts_for(tmp_path, content, "P12_OS_1")[0].axial_length_mm == 24
    assert facts_for(tmp_path, content, "P121_OS_1")[0] == Facts()
    facts, unsettled = facts_for(tmp_path, content, "P12_1")
    assert (facts, unsettled) == (Facts(subject="P12", group="a"), ["eye", "axial_length_mm"])


@pytest.mark.parametrize(
    ("title", "cell", "position"),
    [
        ("eccentricity", "2N", Position("deg", -2, 0)),
        ("eccentricity (µm)", "300", Position("um", distance=300)),
        ("eccentricity (mm)", "0.3 S", Position("um", 0, 300)),
        ("eccentricity", "300um T 20um I", Position("um", 300, -20)),
    ],
)
def test_eccentricity_takes_its_unit_and_side(tmp_path, title, cell, position):
    assert facts_for(tmp_path, f"image,{title}\na,{cell}\n", "a")[0].position == position


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("subject,date\na,01/02/2024\n", "line 2: “01/02/2024” is ambiguous"),
        ("subject,eye\na,both\n", "line 2: the eye “both” is not OD or OS"),
        ("subject,eccentricity\na,600\n", "too far for degrees"),
        ("subject,axial length\na,23,5\n", "ambiguous"),
    ],
)
def test_a_doubtful_sheet_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_sheet(table(tmp_path, content))
