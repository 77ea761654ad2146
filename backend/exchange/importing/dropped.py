"""The files that were given, out of their archives, and what has to be said about them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Literal

from ml import limits
from ml.errors import InputError, decoding
from ml.formats.archives import unpack
from ml.formats.tools.imagej import is_roi_set

# What the user said that a file is. With point files given apart, those beside the images are not.
Role = Literal["any", "not points", "points", "table"]


@dataclass(frozen=True)
class DroppedFile:
    name: str  # with its folders, separated by "/"
    path: Path
    role: Role = "any"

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

    @contextmanager
    def catching(self) -> Iterator[None]:
        """Turns a bad file's error into a remark, so that the rest of the import goes on."""
        try:
            yield
        except InputError as error:
            self.add(str(error), is_error=True)


def one_line(text: str, max_length: int) -> str:
    """Makes text one printable line that every database can hold."""
    return "".join(each if each.isprintable() else " " for each in text).strip()[:max_length]


def unpacked(files: Sequence[DroppedFile], scratch: Path, remarks: Remarks) -> list[DroppedFile]:
    found: list[DroppedFile] = []
    for number, given in enumerate(files):
        with remarks.catching():
            with decoding(given.base_name, "a file"):
                size = given.path.stat().st_size
            if given.suffix == ".zip" and not is_roi_set(given.path):
                found += _members(given, scratch / str(number), remarks)
            else:
                limits.check_file_size(given.base_name, size)
                found.append(given)
    if len(found) > limits.IMPORT_FILES:
        raise InputError(f"{len(found):,} files are over the limit of {limits.IMPORT_FILES:,}")
    return found


def _members(archive: DroppedFile, folder: Path, remarks: Remarks) -> list[DroppedFile]:
    members = []
    for name, copy in unpack(archive.path, folder):
        with remarks.catching():
            if isinstance(copy, InputError):
                raise copy
            member = replace(archive, name=f"{archive.name}/{one_line(name, 600)}", path=copy)
            if member.suffix == ".zip" and not is_roi_set(copy):
                raise InputError(f"{name}: is an archive within an archive; unpack it first")
            members.append(member)
    return members
