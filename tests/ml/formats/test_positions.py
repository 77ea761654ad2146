import pytest

from ml.errors import InputError
from ml.formats.matching import Candidate, Matcher
from ml.formats.positions import Hint, hint_in_name, hints_for, read_positions
from ml.formats.tables import parse_table, read_table
from ml.formats.whereabouts import Whereabouts
from tests.requirements import real_data


def tile(video, eye="OS", subject="CS_13213", folder="visit"):
    name = f"{subject}_20150302_confocal_{eye}_{video}_ref_70_lps_8_n_50"
    return Candidate([name], [Whereabouts.of(f"{folder}/{name}.tif")])


def hints(text, images, folder="visit"):
    sheet = read_positions(parse_table("p.csv", text), Whereabouts.of(f"{folder}/p.csv"))
    return hints_for([sheet], Matcher(images))


def test_both_of_the_tools_own_sheets_are_read_and_the_closer_fit_is_used():
    modern, old = (read_positions(read_table(p)) for p in sorted(real_data("tiles").glob("*.xlsx")))
    matcher = Matcher(map(tile, ("0069", "0070", "0071", "0072", "0075")))

    assert [h.x for h in hints_for([old], matcher).by_image.values()] == [1, 2, 3, 4, 6]
    both = hints_for([old, modern], matcher)
    assert both.by_image == {number: Hint(number, 0, 1) for number in range(5)}
    assert both.used == [modern.name]
    assert both.notes == [
        f"{old.name}: is not used, since {modern.name} gives the positions of the same tiles"
    ]


@pytest.mark.parametrize(
    "text",
    [
        '0069,,"1, 0",1\n0070,,"2, -1.5",1.5\n',
        "0069,T1,,1\n0070,I1.5T2,,1.5\n0071,,,1\n",
        "69,,1, 0,1\n70,,2, -1.5,1.5\n",
        "Visit 3\n\n69.0;mr;;1\r\n70.0;;2, -1,5;1,5\r\n;;;\r\n",
        "'0069\t1t\t\t1°\n'0070\t2T 1.5I\t\t1.5°\n",
        "Eye;left\nScale;Grid;VIDEO NUMBER\n1;(1,0);0069\n1,5;2 −1,5;0070\n",
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_hints(text):
    found = hints(text, [tile("0069"), tile("0070"), tile("0071")])

    assert found.by_image == {0: Hint(1, 0, 1), 1: Hint(2, -1.5, 1.5)}


def test_temporal_is_to_the_left_in_a_right_eye_but_a_corner_is_not_mirrored():
    found = hints("0069,S1T2\n0070,TR\n", [tile("0069", "OD"), tile("0070", "OD")])

    assert found.by_image == {0: Hint(-2, 1), 1: Hint(1, 1)}


def test_a_row_is_not_for_a_subjects_number_another_eye_or_another_visits_folder():
    images = [
        tile("0069", folder="baseline"),
        tile("0001", subject="JC_0069", folder="baseline"),
        tile("0069", eye="OD", folder="baseline"),
        tile("0069", folder="year 2"),
    ]

    found = hints("Eye,OS\nVideo Number,Shorthand\n0069,T1\n0070,T2\n", images, "baseline")

    assert [*found.by_image] == [0]


@pytest.mark.parametrize(
    ("row", "cause"),
    [("0071;X9;;1", "“X9” is not a position"), ("0071;T3;;0", "the field of view is 0")],
)
def test_a_faulty_row_is_named(row, cause):
    with pytest.raises(InputError, match=f"p.csv: line 3: {cause}"):
        hints(f"0069;T1;;1\n0070;T2;;1\n{row}\n", [])


@pytest.mark.parametrize(
    "text", ["subject,eccentricity\n11002,T2\n11003,T4\n", "1,2,3,4\n2,3,4,5\n", "11002;24,1;411,5"]
)
def test_other_tables_are_not_position_sheets(text):
    assert read_positions(parse_table("p.csv", text)) is None


def test_canons_names_give_a_position():
    name = "206-20140730131407-11002-00-F-OS--053063-P0-0011-Preprocessed20160630104620"

    assert hint_in_name(name) == Hint(-1, 0)
    assert hints_for([], Matcher([tile("0069"), Candidate([name])])).by_image == {1: Hint(-1, 0)}
