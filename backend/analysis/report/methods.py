"""The methods paragraph. Each sentence is there only if the records show that it happened."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from django.conf import settings

from backend.accounts.models import Project
from backend.analysis.models import Source
from backend.analysis.results import Result
from backend.analysis.sampling import STANDARD_BOUND_CELLS
from backend.annotations.models import Authorship, Origin, Proposal, Review, Version
from backend.iterations.models import Iteration
from ml.detection.recipes import ARCHITECTURES
from ml.selection.strategies import Strategy

_STARTS = {
    "classical": "the classical detector (local maxima, after Li and Roorda)",
    "model": "a neural network",
    "imported": "imported files",
}


def methods(*, project: Project, results: Sequence[Result], source: Source) -> str:
    marking = _checking if source is Source.CHECKED else _proposing
    return " ".join(
        [
            *_images(project, results),
            *marking(project, results),
            *_training(project),
            *_measuring(results),
        ]
    )


def _images(project: Project, results: Sequence[Result]) -> Iterator[str]:
    subjects = {one.subject.pk for one in results}
    channels = Counter(one.image.channel_set.replace("+", " and ") for one in results)
    kinds = _listed(f"{count:,} {name}" for name, count in channels.most_common())
    yield (
        f"We analysed {_counted(len(results), 'image')} ({kinds}) of "
        f"{_counted(len(subjects), 'subject')} with Coneloop {settings.VERSION}."
    )
    if project.simulated:
        yield "This project holds simulated images, which show no real eye."
    scales = [one.image.um_per_px for one in results if one.image.um_per_px]
    if scales:
        span = " to ".join(dict.fromkeys(f"{scale:.3g}" for scale in (min(scales), max(scales))))
        yield f"The scale was {span} µm per pixel."
    if unscaled := len(results) - len(scales):
        fate = (
            "they are left out of the densities and spacings" if scales else "results are in pixels"
        )
        yield f"No scale was known for {_counted(unscaled, 'image')}, so {fate}."


def _checking(project: Project, results: Sequence[Result]) -> Iterator[str]:
    used = {one.inputs.version_id for one in results}
    fields = ("pk", "origin", "proposal__origin", "review")
    rows = Version.objects.filter(image__project=project).values_list(*fields)
    versions = [row for row in rows if row[0] in used]
    if imported := sum(origin == Origin.IMPORTED for _, origin, _, _ in versions):
        yield f"Cell centres were imported as already checked for {_counted(imported, 'image')}."
    if graded := {pk: start for pk, origin, start, _ in versions if origin != Origin.IMPORTED}:
        authorships = Authorship.objects.filter(version__image__project=project)
        people = {who for pk, who in authorships.values_list("version", "user") if pk in graded}
        starts = _listed(
            f"{_STARTS.get(start, 'earlier marks or none')} in {_counted(count, 'image')}"
            for start, count in Counter(graded.values()).most_common()
        )
        yield (
            "Cell centres were checked and corrected by "
            f"{_counted(len(people), 'grader')}, starting from {starts}."
        )
    if approved := sum(review == Review.APPROVED for _, _, _, review in versions):
        yield f"A lead reviewed and approved {_counted(approved, 'image')}."
    if settled := sum(origin == Origin.SETTLED for _, origin, _, _ in versions):
        yield f"For {_counted(settled, 'image')}, a lead settled two independent gradings into one."


def _proposing(project: Project, results: Sequence[Result]) -> Iterator[str]:
    used = {one.inputs.proposal_id for one in results}
    rows = Proposal.objects.filter(image__project=project).values_list(
        "pk", "origin", "model__name"
    )
    makers = Counter(
        f"the model “{model}”" if model else _STARTS[origin]
        for pk, origin, model in rows
        if pk in used
    )
    by = _listed(f"{maker} for {_counted(count, 'image')}" for maker, count in makers.most_common())
    yield f"Cell centres came from {by}. Nobody has checked them."


def _training(project: Project) -> Iterator[str]:
    iterations = project.iterations.exclude(finished_at=None).select_related("model")
    done = list(iterations.order_by("number"))
    if not done:
        yield "No model was trained in this project."
        return
    yield f"Models were trained in {_counted(len(done), 'iteration')}, on training subjects only."
    yield _iteration(done[-1])
    selecting = [one for one in done if one.selected_images]
    if strategies := {Strategy(one.strategy).label.lower() for one in selecting}:
        chosen = _counted(sum(one.selected_images for one in selecting), "image")
        yield f"The iterations chose {chosen} for grading ({'; '.join(sorted(strategies))})."


def _iteration(last: Iteration) -> str:
    how = f"{ARCHITECTURES[last.architecture].label}, {last.preset} preset, seed {last.seed}"
    if card := last.model and last.model.card:
        how += f", {card.steps:,} steps, {'fine-tuned' if card.fine_tuned else 'from scratch'}"
    outcome = "became" if last.took_over else "did not replace"
    images = _counted(last.labelled_images, "checked image")
    return f"The last ({how}) used {images}, and {outcome} the current model."


def _measuring(results: Sequence[Result]) -> Iterator[str]:
    yield (
        "Points were clipped to the graded region, less ungradable parts and black padding, and "
        "then tessellated. Density is the number of bound Voronoi cells over their summed area, "
        "and spacing is their mean distance to their Delaunay neighbours (Cooper et al. 2016)."
    )
    if montages := sum(any(one.measurement.windows.values()) for one in results):
        yield (
            f"In {_counted(montages, 'montage')}, square windows of {STANDARD_BOUND_CELLS} bound "
            "cells were sampled along four meridians."
        )
    lights = [one.measurement.reflectivity for one in results if one.measurement.reflectivity]
    if lights:
        yield (
            "Reflectivity is the mean raw confocal intensity within a quarter of the local spacing "
            "of a cone's centre, grouped in each image by K-means (K = 3)."
        )
    if any(light["dark_cones"] is not None for light in lights):
        yield (
            "A cone was called dark if it showed in split detection and was no brighter than its "
            "surroundings in the confocal image."
        )


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _listed(parts: Iterable[str]) -> str:
    *first, last = parts
    return f"{', '.join(first)} and {last}" if first else last
