"""Stored files: whole or absent, and readable by path on any storage."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

PARTIAL_SUFFIX = ".partial"


class WholeFileStorage(FileSystemStorage):
    """Stores each file under a passing name, and renames it once it is whole.

    Django writes in place, so a kill or a full disk would leave half a file under its name.
    """

    def _save(self, name: str, content: "File[Any]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        descriptor, partial = tempfile.mkstemp(suffix=PARTIAL_SUFFIX, dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb") as target:
                for chunk in content.chunks():
                    target.write(chunk.encode() if isinstance(chunk, str) else chunk)
                target.flush()
                os.fsync(target.fileno())
            Path(partial).replace(path)
        finally:
            Path(partial).unlink(missing_ok=True)
        return name.replace("\\", "/")


@contextmanager
def local_path(name: str) -> Iterator[Path]:
    """A path to read a stored file from: the file itself, or a passing copy of a remote one."""
    if isinstance(default_storage, FileSystemStorage):
        yield Path(default_storage.path(name))
        return
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, Path(name).name)
        with default_storage.open(name) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
        yield path


def stored_names(folder: str = "") -> Iterator[str]:
    """Every whole file at or below a folder of the storage."""
    try:
        folders, files = default_storage.listdir(folder)
    except FileNotFoundError:
        return
    prefix = f"{folder}/" if folder else ""
    yield from (prefix + name for name in files if not name.endswith(PARTIAL_SUFFIX))
    for inner in folders:
        yield from stored_names(prefix + inner)
