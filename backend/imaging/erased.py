"""Knowing an erased subject again, without keeping its code or its files."""

import hashlib
from datetime import datetime

from backend.accounts.models import Project
from backend.imaging.models import Channel, ErasureTrace, Subject
from ml.names import subject_key


def code_digest(code: str) -> str:
    return hashlib.sha256(subject_key(code).encode()).hexdigest()


def leave_trace(*, subject: Subject) -> None:
    files = Channel.objects.filter(image__batch__subject=subject).values_list("sha256", flat=True)
    ErasureTrace.objects.bulk_create(
        ErasureTrace(project=subject.project, digest=digest)
        for digest in {*map(code_digest, subject.codes), *files}
    )


class Erased:
    """When a subject or a file was last erased from a project. None if it never was."""

    def __init__(self, project: Project | None) -> None:
        traces = ErasureTrace.objects.filter(project=project).order_by("erased_at")
        self._times = dict(traces.values_list("digest", "erased_at"))

    def subject(self, code: str) -> datetime | None:
        return self._times.get(code_digest(code))

    def file(self, sha256: str) -> datetime | None:
        return self._times.get(sha256)
