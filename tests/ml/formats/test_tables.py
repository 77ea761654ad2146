"""Point lists as people save them."""

import csv
import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ml.errors import InputError
from ml.formats.read import read_marks
from ml.formats.safe_csv import csv_text
from ml.formats.tables import read_text
from tests.lab_files import workbook, write


def written(tmp_path, content, name="a.csv"):
    return read_marks(write(tmp_path, {name: content}))[0].written.xy.tolist()


@pytest.mark.parametrize(
    "content",
    [
        "12.5,30.25\n1004,8\n",
        "12,5;30,25\r\n1004;8\r\n",
        "12,5\t30,25\n1004\t8",
        "12,5 30,25\n1004 8\n",
        '"12,5","30,25"\n1004,8\n',
        "12.5, 30.25,,\r,,,\r\r1004 , 8,,\r",
        "\ufeff12.5,30.25\n1004,8\n",
        "12.5\t30.25\n1004\t8\n".encode("utf-16"),
        "Zäpfchen, links; 0,45 µm\n\n12.5,30.25\n1004,8\n".encode("cp1252"),
        "sep=;\nCones of visit 1\n;;\nX;Y;KIND\n12,5;30,25;Cone\n1.004;8;CONE\n",
        'x,y,kind\n12.5,30.25,cone\nx,y,kind\n"1,004",8,cone\n',
        ",,\n,Y (px),X (px)\n,30.25,12.5\n,8,1004\n",
    ],
)
def test_however_a_list_is_saved_it_gives_the_same_points(tmp_path, content):
    assert written(tmp_path, content) == [[12.5, 30.25], [1004, 8]]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    xy=st.lists(st.tuples(*[st.integers(0, 4_000_000)] * 2), min_size=1, max_size=6),
    marks=st.sampled_from(
        [(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ".")]
    ),
    above=st.sampled_from(["", "Cones of the left eye\n", "\n\n", "# by hand\n"]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_mix_of_habits_gives_the_same_points(tmp_path_factory, xy, marks, above, end, encoding):
    (between, decimal), expected = marks, [[x / 100, y / 100] for x, y in xy]
    rows = "".join(f"{x}{between}{y}{end}".replace(".", decimal) for x, y in expected)
    assert written(tmp_path_factory.getbasetemp(), (above + rows).encode(encoding)) == expected


def test_a_workbook_says_which_of_its_sheets_was_read(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(workbook([["x", "y"], [3, 7]])))
    book.create_sheet("Notes", 0).append(["Marked in May"])
    book.save(tmp_path / "a.xlsx")
    (marks,) = read_marks(tmp_path / "a.xlsx")
    assert marks.written.xy.tolist() == [[3, 7]]
    assert marks.notes == ("a.xlsx: only its longest sheet, “Sheet”, is read.",)


@pytest.mark.parametrize(
    "content",
    [" ,Label,X,Y\n1,,3,7\n2,Mean,3,7\n3,SD,0,0\n", "index,axis-0,axis-1\n0,7,3\nTotal,7,3\n"],
)
def test_summary_rows_are_not_points(tmp_path, content):
    (marks,) = read_marks(write(tmp_path, {"a.csv": content}))
    assert marks.points.xy.tolist() == [[3, 7]]
    assert marks.notes[0].startswith("Summary rows left out")


def test_a_workbook_gives_the_same_points(tmp_path):
    content = workbook([["Cones"], [], ["x", "y"], [12.5, 30.25]])
    assert written(tmp_path, content, "a.xlsx") == [[12.5, 30.25]]


def test_three_decimals_after_a_comma_are_not_thousands(tmp_path):
    assert written(tmp_path, " \tX\tY\n1\t12,500\t30,250\n") == [[12.5, 30.25]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("12,5,30,25\n", "line 1: .*“12,5,30,25” is ambiguous: a comma may be a decimal mark"),
        ("4,8\n12,5,30\n", "line 2: .*ambiguous"),
        ("x,y\n12,5,30,25\n", "line 2: .*ambiguous"),
        ("1.234;8\n", "line 1: “1.234” is ambiguous"),
        ("1,2.5,3.5\n", "line 1: has more than two columns"),
        (",8\n5,9\n", "line 1: x is missing"),
        ("n/a,8\n5,9\n", "line 1: x is “n/a”"),
        ("4,8\nNaN,9\n", "line 2: x is NaN"),
        ("4,8\n5,\n", "line 2: y is missing"),
        ("x,y\n4,8\n#DIV/0!,9\n", "line 3: x is “#DIV/0!”"),
        ("4,8\n#N/A,9\n", "line 2: x is “#N/A”"),
        ("4,8\nfive,9\n", "line 2: x is “five”, which is not a number"),
        ("x,y,kind\n4,8,vessel\n", "line 2: the kind “vessel” is not cone or rod or rpe"),
        ("x (deg),y (deg)\n4,8\n", "line 1: x and y are in deg"),
        ("x (px),y (µm)\n4,8\n", "line 1: x and y are in different units"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"is an old Excel workbook \(.xls\).*save it as xlsx"),
        ("Cones\n", "has no rows of x and y"),
        (b"\x00\x01\x02", "is not a text file"),
    ],
)
def test_an_ambiguous_or_faulty_list_is_named_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"^a.csv: {cause}"):
        written(tmp_path, content)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["José,0.45\n", "id;µm\nMüller_Ø1;0,45\n", "a,2°\n", "é\n"])
def test_accents_survive_every_usual_encoding(tmp_path, text, encoding):
    assert read_text(write(tmp_path, {"a.csv": text.encode(encoding)})) == text


def test_users_text_is_never_a_formula_but_numbers_stay_numbers():
    text = csv_text([["=1+1", "@a", "-2+3", 'a,"b"\nc', -2.5, None, float("nan")]])
    assert next(csv.reader(io.StringIO(text))) == [
        "'=1+1",
        "'@a",
        "'-2+3",
        'a,"b"\nc',
        "-2.5",
        "",
        "",
    ]
