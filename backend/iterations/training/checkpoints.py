"""A training run's checkpoint in storage, so that any worker can take the run up again."""

import shutil
import uuid
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage

from backend.storage import local_path, stored_names


class StoredCheckpoint:
    """Mirrors `path`, which the training code reads and writes, to storage."""

    def __init__(self, *, iteration_id: int, path: Path) -> None:
        self.path, self._folder = path, _folder(iteration_id)
        for name in list(stored_names(self._folder))[:1]:
            with local_path(name) as stored:
                shutil.copyfile(stored, path)
        self._mirrored = self._written_at()

    def mirror(self) -> None:
        """Copies a changed checkpoint to storage. The new copy is whole before the old one goes."""
        if self._written_at() == self._mirrored:
            return
        self._mirrored = self._written_at()
        older = list(stored_names(self._folder))
        with self.path.open("rb") as file:
            default_storage.save(f"{self._folder}/{uuid.uuid4().hex}.safetensors", File(file))
        for name in older:
            default_storage.delete(name)

    def _written_at(self) -> int | None:
        return self.path.stat().st_mtime_ns if self.path.exists() else None


def delete_checkpoints(*, iteration_id: int) -> None:
    for name in list(stored_names(_folder(iteration_id))):
        default_storage.delete(name)


def _folder(iteration_id: int) -> str:
    return f"checkpoints/iteration-{iteration_id}"
