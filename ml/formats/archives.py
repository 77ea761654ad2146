"""Zip files, which may claim any size and any path."""

import re
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from ml import limits
from ml.errors import InputError, decoding


def check_archive(archive: zipfile.ZipFile, path: Path, max_bytes: int) -> None:
    """Refuses an archive that would unpack to more than the limits.

    Declared sizes can be trusted: zipfile never inflates a member beyond its own.
    """
    members = archive.infolist()
    size = sum(member.file_size for member in members)
    allowed = max(limits.ARCHIVE_FREE_BYTES, limits.ARCHIVE_EXPANSION * path.stat().st_size)
    if size > (limit := min(allowed, max_bytes)):
        raise InputError(
            f"{path.name}: would expand to {size // limits.MB:,} MB, over the limit of "
            f"{limit // limits.MB:,} MB for an archive of its size"
        )
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{path.name}: needs a password; unpack it first")
    # Only deflate is inflated in bounded steps.
    if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise InputError(f"{path.name}: uses an unusual compression; unpack it first")


def leaves_its_folder(name: str) -> bool:
    path = PurePosixPath(name.replace("\\", "/"))
    return path.is_absolute() or ".." in path.parts or bool(re.match(r"[A-Za-z]:/", str(path)))


def is_clutter(name: str) -> bool:
    """Whether a file is one that operating systems and editors leave in folders."""
    parts = PurePosixPath(name).parts
    return any(
        part.startswith((".", "~$")) or part.lower() in ("__macosx", "thumbs.db", "desktop.ini")
        for part in parts
    )


def safe_file_name(name: str) -> str:
    """One path segment that is valid, and means only itself, on Windows, macOS and Linux."""
    safe = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).rstrip(". ")
    if re.match(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)|[.~]|$", safe, re.IGNORECASE):
        safe = f"_{safe}"
    # Most file systems allow 255 bytes; the end of a name is what tells files apart.
    return safe.encode(errors="replace")[-220:].decode(errors="ignore")


def unpack(path: Path, into: Path) -> Iterator[tuple[str, Path | InputError]]:
    """Unpacks a zip, giving each member's name with its copy or the reason why there is none."""
    with decoding(path.name, "a zip archive"), zipfile.ZipFile(path) as archive:
        if len(archive.infolist()) > limits.IMPORT_FILES:
            raise InputError(f"{path.name}: holds over the limit of {limits.IMPORT_FILES:,} files")
        check_archive(archive, path, limits.IMPORT_BYTES)
        for number, member in enumerate(archive.infolist()):
            name = member.filename.replace("\\", "/")
            if name.endswith("/") or (is_clutter(name) and not leaves_its_folder(name)):
                continue
            try:
                yield name, _copy(archive, member, name, into / str(number))
            except InputError as error:
                yield name, error


def _copy(archive: zipfile.ZipFile, member: zipfile.ZipInfo, name: str, folder: Path) -> Path:
    if leaves_its_folder(name):
        raise InputError(f"{name}: its path leads outside the archive")
    limits.check_file_size(name, member.file_size)
    # The member's own folders are never made, so no name can choose where it lands.
    folder.mkdir(parents=True)
    copy = folder / safe_file_name(PurePosixPath(name).name)
    with (
        decoding(name, "part of the archive"),
        archive.open(member) as packed,
        copy.open("wb") as out,
    ):
        shutil.copyfileobj(packed, out)
    return copy
