"""Whatever the names and folders, nothing of one subject, eye or visit reaches another's image."""

import random
from dataclasses import dataclass
from itertools import product

import pytest

from ml.errors import InputError
from ml.formats.describing import Descriptions, SheetFile
from ml.formats.facts import Facts
from ml.formats.matching import Candidate, Matcher, channel_groups
from ml.formats.point_files import PointFile, image_of
from ml.formats.sheets import Sheet, SheetRow
from ml.formats.whereabouts import Whereabouts
from ml.names import names_of, parse_name

SUBJECTS = [
    ["P1", "P12", "P2", "P121"],
    ["7", "12", "712", "1"],
    ["JC_0002", "JC_00021", "AD_0002", "JC_0003"],
    ["anna", "annabel", "Zoë", "bert"],
    ["S1", "S1_2", "S1_2_3", "S2"],
    ["20076R", "20053R", "2007L", "20079L"],
]
VISITS = [[""], ["2023-01-10", "2024-01-10"], ["baseline", "year1"], ["visit 1", "visit 12"]]
EYES = [[""], ["OD", "OS"], ["left eye", "right eye"]]
# Where an image lies, and where its points do.
LAYOUTS = [
    ("{whose}", "{whose}"),
    ("{whose}/images", "{whose}/marks"),
    ("study/images/{whose}", "study/points/{whose}"),
    ("study.zip/{whose}/{channel}", "study.zip/{whose}"),
]


@dataclass(frozen=True)
class Patch:
    subject: str
    visit: str
    eye: str
    roi: str

    def folder(self, layout, channel="confocal"):
        whose = "/".join(filter(None, (self.subject, self.visit, self.eye)))
        return layout.format(whose=whose, channel=channel)


def a_study(seed):
    """Patches that reuse a few names, and those of them that have an image."""
    chance = random.Random(seed)
    parts = [chance.choice(each) for each in (SUBJECTS, VISITS, EYES)]
    patches = [Patch(*each) for each in product(*parts, ["roi1", "roi12", "ref_12"])]
    imaged = chance.sample(patches, chance.randint(1, len(patches)))
    return chance, chance.choice(LAYOUTS), patches, imaged


@pytest.mark.parametrize("seed", range(60))
def test_points_reach_their_own_image_and_no_other(seed):
    _, (images, points), patches, imaged = a_study(seed)
    paths = [f"{each.folder(images)}/{each.roi}.tif" for each in imaged]
    matcher = Matcher(
        Candidate(names_of([path]), [Whereabouts.of(path)], Facts(subject=patch.subject))
        for path, patch in zip(paths, imaged, strict=True)
    )
    for patch in patches:
        name = f"{patch.folder(points)}/{patch.roi}_coords.csv"
        try:
            reached = imaged[
                image_of(PointFile(name, InputError(), Whereabouts.of(name)), matcher)[0]
            ]
        except InputError:
            reached = None
        assert reached == (patch if patch in imaged else None), name


@pytest.mark.parametrize("seed", range(30))
def test_channels_pair_within_one_subject_eye_and_visit(seed):
    chance, (images, _), patches, _ = a_study(seed)
    files = [pair for pair in product(patches, ["confocal", "split"]) if chance.random() < 0.6]
    groups = channel_groups(
        [
            (f"{patch.roi}_{channel}.tif", Whereabouts.of(f"{patch.folder(images, channel)}/x"))
            for patch, channel in files
        ]
    )
    found = [{files[number][0] for number in group} for group in groups]
    assert all(len(each) == 1 for each in found)
    assert len(found) == len({patch for patch, _ in files})


@pytest.mark.parametrize("seed", range(60))
def test_rows_reach_their_own_subjects_images_and_no_others(seed):
    chance = random.Random(seed)
    subjects, in_name = chance.choice(SUBJECTS), chance.random() < 0.5
    images = [
        (subject, f"{subject}_{rest}.tif" if in_name else f"{subject}/{rest}.tif")
        for subject in subjects
        for rest in ["roi1", f"ref_{chance.choice(subjects)}"]
    ]
    scale_of = {s: 0.4 + n / 10 for n, s in enumerate(subjects) if chance.random() < 0.6}
    about = chance.choice(["identifier", "subject", "image"])
    keys = {(s, parse_name(path).stem if about == "image" else s) for s, path in images}
    rows = [
        SheetRow(
            line,
            about,
            key,
            Facts(subject=None if about == "identifier" else s, um_per_px=scale_of[s]),
        )
        for line, (s, key) in enumerate(sorted(keys))
        if s in scale_of
    ]
    matcher = Matcher(
        [
            Candidate(
                names_of([path]), [Whereabouts.of(path)], Facts(subject=None if in_name else s)
            )
            for s, path in images
        ],
        subjects,
    )
    known = [Facts(subject=subject) for subject, _ in images]
    descriptions = Descriptions([SheetFile("t", Whereabouts(), Sheet(tuple(rows)))], matcher)
    for number, (subject, path) in enumerate(images):
        said, _ = descriptions.of(number, known[number], subject_is_final=True)
        assert said.get("t", Facts()).um_per_px == scale_of.get(subject), path


def reached(images, file, named=0):
    matcher = Matcher(
        Candidate(["roi"], [Whereabouts.of(each)])
        if isinstance(each, str)
        else Candidate(["roi"], (), each)
        for each in images
    )
    return matcher.match(["roi"], Whereabouts.of(file, named=named)).numbers


@pytest.mark.parametrize(
    ("images", "file", "numbers"),
    [
        (["scans/roi"], "graded by Kim/roi", [0]),
        (["P1/roi"], "P2/roi", []),
        (["P1/roi", "P2/roi"], "roi", [0, 1]),
        (["1/2/roi"], "2/1/roi", []),
        (["Confocal/Training Images/roi", "Split/Training Images/roi"], "Split/Coord/roi", [1]),
        ([Facts(subject="P1"), Facts(subject="P2")], "marks/P2/roi", [1]),
        ([Facts(subject="P1")], "P2/roi", []),
        ([Facts(subject="20076")], "20076R/roi", [0]),
        ([Facts(subject="P1", eye="OD")], "P1/OS/roi", []),
        ([Facts(subject="P1", visit="pre"), Facts(subject="P1", visit="post")], "post/roi", [1]),
        ([Facts(subject="P1"), "roi"], "roi", [1]),
    ],
)
def test_folders_say_whose_a_file_is(images, file, numbers):
    assert reached(images, file) == numbers


def test_the_place_that_the_user_named_is_no_subject_or_visit():
    assert reached(["run1/images/roi"], "run2/roi", named=1) == [0]
