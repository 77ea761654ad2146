"""The one matcher: which image a channel, a point file or a table's row belongs to.

Names are compared in whole fields. Folders say whose files they hold, so nothing is joined across
a subject, an eye or a visit.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ml.formats.facts import Facts
from ml.formats.whereabouts import (
    OCCASIONS,
    Tag,
    Whereabouts,
    code_of,
    code_tag,
    is_folder_of,
    starts_with,
    tags_of,
    without_eye,
)
from ml.names import name_key, parse_name, subject_key
from ml.samples import SIMULTANEOUS, Modality

_PAGE = re.compile(r"_page(\d+)$")


def channel_groups(files: Sequence[tuple[str, Whereabouts]]) -> list[list[int]]:
    """Groups image files, by number, into those that are the channels of one image.

    Their names differ only by the channel, and so do their folders.
    """
    named = [parse_name(name) for name, _ in files]
    groups = defaultdict(list)
    for number, (facts, (_, where)) in enumerate(zip(named, files, strict=True)):
        key = (
            (name_key(facts.channel_free), where.owner)
            if facts.modality in SIMULTANEOUS
            else number
        )
        groups[key].append(number)

    def parted(group: list[int], *keys: Callable[[int], object]) -> Iterator[list[int]]:
        """Where a channel is there twice, the files that lie and came together are one image."""
        if len({named[number].modality for number in group}) == len(group):
            yield sorted(group, key=lambda n: [*Modality, None].index(named[n].modality))
            return
        for key in dict.fromkeys(map(keys[0], group)):
            yield from parted([number for number in group if keys[0](number) == key], *keys[1:])

    ways = (lambda n: files[n][1].drop, lambda n: files[n][1].folders, lambda n: n)
    return [each for group in groups.values() for each in parted(group, *ways)]


@dataclass(frozen=True)
class Candidate:
    """An image that files and rows may be meant for."""

    names: Sequence[str]  # its own first
    places: Sequence[Whereabouts] = ()  # of its files; none if it is only in the project
    facts: Facts = field(default_factory=Facts)

    @cached_property
    def subject(self) -> str:
        return code_of(self.facts.subject)

    @cached_property
    def page(self) -> int | None:
        found = _PAGE.search(self.names[0])
        return int(found[1]) - 1 if found else None

    @cached_property
    def folder_tags(self) -> list[Tag]:
        first, *others = [place.tags() for place in self.places] or [[]]
        return first + [tag for tags in others for tag in tags if tag not in first]

    @cached_property
    def tags(self) -> list[Tag]:
        """Those of its folders, and of the facts on which they are silent."""
        facts = self.facts
        stated = [Tag("eye", facts.eye)] if facts.eye else []
        if facts.date:
            stated += [Tag("date", facts.date.isoformat()), Tag("year", str(facts.date.year))]
        stated += [tag for tag in tags_of(facts.visit or "") if tag.sort != "date"]
        stated += [code_tag(self.subject)] if self.subject else []
        sorts = {tag.sort for tag in self.folder_tags} - {""}
        return self.folder_tags + [tag for tag in stated if tag.sort not in sorts]


@dataclass(frozen=True)
class Match:
    """The images that fit best, by number. Where an image of the name was passed over, why."""

    numbers: list[int]
    why_not: str = ""


class Matcher:
    """`subjects` are any codes that are known to be subjects, beside those of the images' facts."""

    def __init__(self, images: Iterable[Candidate], subjects: Iterable[str | None] = ()) -> None:
        self.images = list(images)
        self._named: defaultdict[str, dict[int, None]] = defaultdict(dict)
        drops: defaultdict[str, set[int]] = defaultdict(set)
        for number, image in enumerate(self.images):
            for name in image.names:
                self._named[name_key(name)][number] = None
            drops[name_key(image.names[0])].update(place.drop for place in image.places[:1])
        self._dropped_twice = {name for name, each in drops.items() if len(each) > 1}
        self._subjects = {*map(code_of, subjects), *(each.subject for each in self.images)} - {""}
        self._visits = {code_of(image.facts.visit) for image in self.images} - {""}
        self._image_folders = {
            tag for image in self.images for tag in image.folder_tags if tag.sort not in OCCASIONS
        }

    def knows(self, name: str) -> bool:
        return name_key(name) in self._named

    def match(
        self,
        names: Iterable[str],
        where: Whereabouts,
        *,
        page: int | None = None,
        said: Facts | None = None,
    ) -> Match:
        """Finds the image with the first of these names that any has.

        `said` is what a sheet's row says of the image, which tells namesakes apart.
        """
        name = next(filter(self.knows, names), None)
        if name is None:
            return Match([])
        ranks, why_not = {}, ""
        for number in self._named[name_key(name)]:
            image = self.images[number]
            if page is not None and image.page not in (None, page):
                why_not = why_not or f"{name} has no page {page + 1}"
            elif cause := self._apart(image, where, said):
                why_not = f"{cause}, so it is not for {_described(image)}"
            else:
                ranks[number] = (*_agreement(image, said or Facts()), *_nearness(image, where))
        best = max(ranks.values(), default=None)
        return Match([number for number, rank in ranks.items() if rank == best], why_not)

    def _apart(self, image: Candidate, where: Whereabouts, said: Facts | None) -> str:
        named = parse_name(image.names[0])
        # A name that gives the day or the eye has already matched on it.
        settled = ["date", "year"] * bool(named.visit) + ["eye"] * bool(named.eye)
        if self.is_of_another_drop(image, where):
            return "it came with another image of that name"
        cause = self.crossing(image, where, settled=settled)
        if cause or not said or not (subject := code_of(said.subject)):
            return cause
        if subject in (image.subject, code_of(named.subject)):
            return ""
        tag = code_tag(subject)
        tag = Tag("", subject) if tag.sort in ("#", "year") else tag
        is_other = bool(image.subject) and not starts_with(code_of(image.names[0]), image.subject)
        if tag.value not in (each.value for each in image.folder_tags):
            is_other |= bool(tag.sort) and any(tag.sort == each.sort for each in image.folder_tags)
            is_other |= bool(image.places) and code_tag(subject) in self._image_folders
        return f"it is about {said.subject}" if is_other else ""

    def is_of_another_drop(self, image: Candidate, where: Whereabouts) -> bool:
        is_twin = bool(image.places) and name_key(image.names[0]) in self._dropped_twice
        return is_twin and image.places[0].drop != where.drop

    def crossing(self, image: Candidate, where: Whereabouts, *, settled: Sequence[str] = ()) -> str:
        """Says which of a file's folders is another subject's, eye's or visit's. Empty if none."""
        stated = where.tags(where.named)
        foreign = [tag for tag in where.tags() if tag not in image.tags]
        crossed = [tag for tag in foreign if image.places and tag in self._image_folders]
        crossed += [
            tag
            for tag in where.tags(where.named - 1)
            if tag in foreign and self._is_anothers(tag, image)
        ]
        for sort in sorted({tag.sort for tag in stated} - {"", *settled}):
            ours = [tag for tag in stated if tag.sort == sort]
            theirs = [tag for tag in image.tags if tag.sort == sort]
            # P1R is an eye of P1.
            if not image.places and any(is_folder_of(tag, image.subject) for tag in ours):
                continue
            if not (_is_within(ours, theirs) or _is_within(theirs, ours)):
                crossed += [tag for tag in ours if tag not in theirs] or ours
        crossed += _beside_the_subjects_folder(image, where)
        if not crossed:
            return ""
        return f"it lies in {next(f for f in where.folders if crossed[0] in tags_of(f))}"

    def _is_anothers(self, tag: Tag, image: Candidate) -> bool:
        """Whether a folder is named for a subject or a visit that is not the image's."""
        visit = code_of(image.facts.visit)
        if visit and tag.value != visit and tag.value in self._visits:
            return True
        if not image.subject or tag.sort in OCCASIONS:
            return False
        subject = self.subject_starting(tag.value) or code_of(parse_name(tag.value).subject)
        return subject not in ("", image.subject, code_of(parse_name(image.names[0]).subject))

    def subject_starting(self, text: str) -> str:
        """The longest code of any image's subject that these fields begin with."""
        fields = text.split("_")
        starts = ("_".join(fields[:count]) for count in range(len(fields), 0, -1))
        codes = (code for start in starts for code in (start, without_eye(start)))
        return next((code for code in codes if code in self._subjects), "")


def is_same_acquisition(new: Candidate, stored: Candidate) -> bool:
    """Whether a later file is surely of a stored image's subject, and of no other eye or visit."""
    ours, theirs = new.facts, stored.facts
    if subject_key(ours.subject or "") != subject_key(theirs.subject or ""):
        return False
    if any(a and b and a != b for a, b in ((ours.eye, theirs.eye), (ours.date, theirs.date))):
        return False
    is_named_for_its_day = ours.visit == str(ours.date)
    if ours.visit and not is_named_for_its_day and code_of(ours.visit) != code_of(theirs.visit):
        return False
    if is_named_for_its_day and not theirs.date and not parse_name(stored.names[0]).visit:
        return False
    matcher = Matcher([stored])
    return not any(
        matcher.crossing(
            stored, place, settled=["date", "year"] * bool(parse_name(new.names[0]).visit)
        )
        for place in new.places
    )


def _is_within(some: Sequence[Tag], all_: Sequence[Tag]) -> bool:
    remaining = iter(all_)
    return all(tag in remaining for tag in some)


def _beside_the_subjects_folder(image: Candidate, where: Whereabouts) -> list[Tag]:
    """Where subjects are folders, any other folder at their level is taken for another subject."""
    if not image.places or any(is_folder_of(tag, image.subject) for tag in where.tags()):
        return []
    return [
        tag
        for level, folder in enumerate(image.places[0].folders)
        if image.subject and code_of(folder) == image.subject
        if where.named <= level < len(where.folders)
        for tag in tags_of(where.folders[level])
        if tag.sort not in OCCASIONS and tag not in image.tags
    ]


def _agreement(image: Candidate, said: Facts) -> tuple[int, int]:
    """Ranks by how few of a row's facts contradict the image's, then by how many agree."""
    pairs = [
        (getattr(said, name), getattr(image.facts, name))
        for name in ("subject", "eye", "visit", "date")
    ]
    agree = [
        code_of(str(ours)) == code_of(str(theirs)) for ours, theirs in pairs if ours and theirs
    ]
    tags = [tag for text in (said.subject, said.visit, said.eye) for tag in tags_of(text or "")]
    tags += [Tag("date", said.date.isoformat())] if said.date else []
    return -agree.count(False), agree.count(True) + len({*tags} & {*image.folder_tags})


def _nearness(image: Candidate, where: Whereabouts) -> tuple[int, bool, int, bool]:
    """Ranks by the folders that are shared, and an image that came too over a stored one."""
    folders = {*map(name_key, where.folders)}
    shared = [len(folders.intersection(map(name_key, each.folders))) for each in image.places]
    tags = {*where.tags(where.named - 1)} & {*image.tags}
    is_beside = any(each.folders == where.folders for each in image.places)
    return len(tags), bool(image.places), max(shared, default=0), is_beside


def _described(image: Candidate) -> str:
    if image.places and image.places[0].folders:
        return f"{image.places[0].folders[-1]}/{image.names[0]}"
    whose = ", ".join(filter(None, (image.facts.subject, image.facts.eye, image.facts.visit)))
    return f"{image.names[0]} ({whose})" if whose else image.names[0]
