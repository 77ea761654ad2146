"""The files that were given, out of their archives, and what has to be said about them."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from ml import limits
from ml.errors import InputError, decoding
from ml.formats.archives import unpack
from ml.formats.tools.imagej import is_roi_set
from ml.formats.whereabouts import Whereabouts
from ml.questions import OpenQuestionError

# What the user said that a file is. With point files given apart, those beside the images are not.
Role = Literal["any", "not points", "points", "scales", "sheet"]


@dataclass(frozen=True)
class DroppedFile:
    name: str  # with its folders, separated by "/"
    path: Path
    role: Role = "any"
    named: int = 0  # how many of its folders lead to the place that the user named
    drop: int = 0  # in the browser, which drop it came in, from 0
    generation: int = 0  # see drops.py
    archive: str = ""  # the zip that it came out of

    @property
    def key(self) -> str:
        """By which the lead's choices refer to it."""
        return f"{self.drop}:{self.name}"

    @property
    def label(self) -> str:
        return f"{self.name} (drop {self.drop + 1})" if self.drop else self.name

    @property
    def where(self) -> Whereabouts:
        if self.role in ("scales", "sheet"):
            return Whereabouts()  # It was given for all the images.
        return Whereabouts.of(self.name, named=self.named, drop=self.generation)

    @property
    def base_name(self) -> str:
        return PurePosixPath(self.name).name

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


@dataclass(frozen=True)
class Remark:
    """A line of an import's report. It is an error if a file that should have been used was not."""

    message: str
    is_error: bool


@dataclass
class Remarks:
    made: list[Remark] = field(default_factory=list)

    def add(self, message: str, *, is_error: bool) -> None:
        self.made.append(Remark(one_line(message, 1000), is_error))

    def add_error(self, error: InputError, *, is_error: bool = True) -> None:
        # A question is put to the lead, and is no problem of the file's.
        if not isinstance(error, OpenQuestionError):
            self.add(str(error), is_error=is_error)

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Turns a bad file's error into a remark, so that the rest of the import goes on."""
        try:
            yield
        except InputError as error:
            self.add_error(error)


def one_line(text: str, max_length: int) -> str:
    """Makes text one printable line that every database can hold."""
    return "".join(each if each.isprintable() else " " for each in text).strip()[:max_length]


def unpacked(
    files: Sequence[DroppedFile], scratch: Path, remarks: Remarks, *, removed: Collection[str]
) -> tuple[list[DroppedFile], list[DroppedFile]]:
    """The loose files with the archives' members, and apart from them those that are not opened.

    Nothing is said of the faults of an archive that was removed, or dropped again.
    """
    found: list[DroppedFile] = []
    unopened = []
    last_drop = {given.base_name: given.drop for given in sorted(files, key=lambda f: f.drop)}
    for number, given in enumerate(files):
        own, count = Remarks(), len(found)
        with own.catching():
            with decoding(given.base_name, "a file"):
                size = given.path.stat().st_size
            if given.suffix != ".zip" or is_roi_set(given.path):
                limits.check_file_size(given.base_name, size)
                found.append(given)
            elif given.key not in removed:
                found += _members(given, scratch / str(number), own)
        if given.drop == last_drop[given.base_name]:
            remarks.made += own.made * (given.key not in removed)
            unopened += [given] * (found[count:] != [given])
    if len(found) > limits.IMPORT_FILES:
        raise InputError(f"{len(found):,} files are over the limit of {limits.IMPORT_FILES:,}")
    return found, unopened


def _members(archive: DroppedFile, folder: Path, remarks: Remarks) -> list[DroppedFile]:
    members = []
    for name, copy in unpack(archive.path, folder):
        with remarks.catching():
            if isinstance(copy, InputError):
                raise copy
            member = replace(
                archive,
                name=f"{archive.name}/{one_line(name, 600)}",
                path=copy,
                archive=archive.name,
            )
            if member.suffix == ".zip" and not is_roi_set(copy):
                raise InputError(f"{name}: is an archive within an archive; unpack it first")
            members.append(member)
    return members
