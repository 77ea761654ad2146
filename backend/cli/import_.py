import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click
from django.db import transaction

from backend.accounts.audit import record
from backend.accounts.models import Project
from backend.accounts.projects import create_project
from backend.cli.following import follow_job, progress_bar
from backend.exchange.importing.choices import Choices
from backend.exchange.importing.commit import build_tiles, commit_import
from backend.exchange.importing.dropped import DroppedFile, Role, one_line
from backend.exchange.importing.plan import Plan, plan_import
from backend.exchange.importing.summary import summary_of
from backend.jobs.progress import part
from ml.errors import InputError
from ml.folders import files_in
from ml.formats.marks import Convention
from ml.samples import Modality

_PATH = click.Path(path_type=Path)


@click.command("import")
@click.argument("images", nargs=-1, required=True, type=_PATH)
@click.option("--project", "project_name", required=True, help="Created if it does not exist.")
@click.option("--points", type=_PATH, help="Point files, if they are not beside the images.")
@click.option("--scale", type=_PATH, help="A scale table.")
@click.option("--sheet", type=_PATH, help="A metadata sheet (CSV or xlsx).")
@click.option("--split", type=click.Choice(["train", "test"]), help="By default 70:30 by subject.")
@click.option("--as-proposals", is_flag=True, help="The points have not been checked by a person.")
@click.option("--subject", help="One subject for all the images.")
@click.option("--subject-pattern", help="A regular expression whose first group is the subject.")
@click.option("--visit", help="One visit for all the images.")
@click.option("--modality", type=click.Choice([m.value for m in Modality]), help="Of lone images.")
@click.option(
    "--convention",
    type=click.Choice([each.value for each in Convention]),
    help="How the point files count, if not as their tool does.",
)
@click.option(
    "--pages",
    metavar="images|channels|ORDER",
    help="What the pages of a multi-page file are. channels means confocal,split,dark-field; "
    "give another order in that form.",
)
def command(
    images: Sequence[Path],
    project_name: str,
    points: Path | None,
    scale: Path | None,
    sheet: Path | None,
    **options: Any,
) -> None:
    """Add IMAGES (files, folders or zips) to a project, with their points and scales.

    Point files and tables may also come later, and attach to the images already there. A bad file
    is named with its cause, the rest is imported, and the exit status is then 1.
    """
    choices = _choices(**options)
    files = {given.name: given for given in _given(images, "not points" if points else "any")}
    for path in filter(None, [points]):
        for given in _given([path], "points"):
            # --points may be the images' own folder.
            files[given.name] = (
                DroppedFile(given.name, given.path) if given.name in files else given
            )
    files |= {given.name: given for given in _given([*filter(None, [scale, sheet])], "table")}
    project = Project.objects.filter(name=project_name.strip(), deleted_at=None).first()
    with TemporaryDirectory() as scratch, progress_bar() as report:
        plan = plan_import(
            project=project,
            files=list(files.values()),
            choices=choices,
            scratch=Path(scratch),
            inspections={},
            report=part(report, 0, 0.5),
        )
        _require_complete(plan, images)
        project = project or create_project(name=project_name)
        transfer = project.imports.create()
        job = commit_import(
            transfer=transfer,
            plan=plan,
            report=part(report, 0.5, 0.7),
            transaction=transaction.atomic,
        )
        build_tiles(transfer=transfer, report=part(report, 0.7, 1))
    record(action="Imported files", project=project, detail="At the command line")
    _tell(plan, project)
    if job:
        follow_job(job)
    if any(remark.is_error for remark in plan.remarks):
        raise click.exceptions.Exit(1)


def _given(paths: Sequence[Path], role: Role) -> Iterator[DroppedFile]:
    for path in paths:
        for file in files_in(path):
            yield DroppedFile(one_line(file.absolute().as_posix(), 4000), file, role)


def _choices(*, as_proposals: bool, pages: str | None, **options: str | None) -> Choices:
    given: dict[str, Any] = {name: value for name, value in options.items() if value}
    try:
        re.compile(given.get("subject_pattern", ""))
    except re.error as error:
        raise InputError(f"--subject-pattern: is not a regular expression ({error})") from None
    if pages in ("images", "channels"):
        given["pages"] = pages
    elif pages:
        order = pages.split(",")
        if len(set(order) & set(Modality)) != len(order):
            raise InputError(f"--pages: give images, channels, or an order of {','.join(Modality)}")
        given |= {"pages": "channels", "page_order": order}
    return Choices(checked=not as_proposals, **given)


def _require_complete(plan: Plan, images: Sequence[Path]) -> None:
    if plan.asks_about_pages:
        raise InputError(
            f"{plan.multi_page_files[0]}: has several pages; say whether they are channels or "
            "separate images, with --pages channels or --pages images"
        )
    if unknown := plan.without_subject:
        others = f" (nor for {len(unknown) - 1} more)" if unknown[1:] else ""
        raise InputError(
            f"{Path(unknown[0].file_names[0]).name}: no subject found{others}; give one with "
            "--subject, --subject-pattern or a metadata sheet (--sheet)"
        )
    if not plan.entries and not plan.tables:
        *first, last = [remark.message for remark in plan.remarks] or [f"{images[0]}: is empty"]
        for message in first:
            click.echo(message, err=True)
        raise InputError(last)


def _tell(plan: Plan, project: Project) -> None:
    summary = summary_of(plan)
    click.echo(
        f"{project.name}: {summary['new_images']} new images, {summary['updated_images']} updated, "
        f"{summary['unchanged_images']} already there; {summary['points']:,} "
        f"{'checked' if plan.choices.checked else 'proposed'} points on "
        f"{summary['images_with_points']} images."
    )
    for split in ("train", "test"):
        if codes := [subject.code for subject in plan.subjects if subject.split == split]:
            click.echo(f"Subjects in the {split} split: {', '.join(codes)}")
    if summary["without_scale"]:
        click.echo(f"{summary['without_scale']} images have no scale: results will be in pixels.")
    for entry in plan.entries:
        for note in entry.notes:
            click.echo(f"{entry.name}: {note}")
    for remark in plan.remarks:
        prefix = "Error" if remark.is_error else "Skipped"
        click.echo(f"{prefix}: {remark.message}", err=True)
