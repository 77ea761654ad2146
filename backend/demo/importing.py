"""The demo's files come in as a lab's would: through an import."""

from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from django.db import transaction

from backend.accounts.models import Project
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.commit import commit_import
from backend.exchange.importing.dropped import DroppedFile
from backend.exchange.importing.plan import plan_import
from backend.exchange.models import Import


def import_files(project: Project, files: Mapping[str, bytes], choices: Choices) -> Import:
    with TemporaryDirectory() as folder, TemporaryDirectory() as scratch:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        plan = plan_import(
            project=project,
            files=[DroppedFile(name, Path(folder, name)) for name in files],
            choices=choices,
            scratch=Path(scratch),
            inspections={},
            report=_quietly,
        )
        transfer = project.imports.create()
        commit_import(transfer=transfer, plan=plan, report=_quietly, transaction=transaction.atomic)
    return transfer


def _quietly(progress: float, message: str) -> None:
    """The demo is ready too soon to need a progress bar."""
