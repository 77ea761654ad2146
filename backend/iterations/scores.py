"""Scoring models against the test images' labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

from django.db.models import F, Q, QuerySet

from backend.accounts.models import Project
from backend.annotations.models import Version
from backend.grading.models import SecondGrading
from backend.imaging.channel_sets import includes
from backend.imaging.derived import storing_for
from backend.imaging.models import Split
from backend.imaging.windows import repeats_its_tile
from backend.iterations.labels import images_in
from backend.iterations.library.model_files import channels_read_by
from backend.iterations.models import ImageScore, TrainedModel
from backend.iterations.proposing.detecting import (
    detect_images,
    detection_key,
    stored_detection_keys,
)
from backend.jobs.progress import Stage
from ml.points import Kind, Points
from ml.scoring import Matching, match


@dataclass(frozen=True)
class MissingScore:
    """A version of a test image that a model has yet to be scored against."""

    model: TrainedModel
    image_id: int
    version_id: int
    pixels: int
    key: str
    needs_detection: bool


def reference_scores() -> QuerySet[ImageScore]:
    """The scores against the present labels of images that are still in the test split."""
    return ImageScore.objects.filter(
        ~repeats_its_tile("image"),
        version=F("image__reference"),
        image__deleted_at=None,
        image__batch__subject__split=Split.TEST,
    )


def missing_scores(project: Project, models: Iterable[TrainedModel]) -> list[MissingScore]:
    """What these models lack, against reference versions and against first gradings.

    A second grader is scored against the first grading, so the model beside them must be too.
    """
    images = images_in(project, Split.TEST)
    first = SecondGrading.objects.filter(image__in=images).values("first")
    versions = Version.objects.filter(
        Q(pk=F("image__reference")) | Q(pk__in=first), image__in=images
    )
    rows = list(
        versions.values_list(
            *("pk", "image", "image__channel_set", "image__channel_changes", "kinds"),
            F("image__width") * F("image__height"),
        )
    )
    scored = set(ImageScore.objects.filter(version__in=versions).values_list("version", "key"))
    detected = stored_detection_keys(images)
    missing = []
    for model in models:
        reads, finds = channels_read_by(model), {kind.label for kind in model.card.kinds}
        for version, image, channel_set, changes, kinds, pixels in rows:
            key = detection_key(model, channel_set, changes)
            if includes(channel_set, reads) and finds & set(kinds) and (version, key) not in scored:
                undetected = (image, key) not in detected
                missing.append(MissingScore(model, image, version, pixels, key, undetected))
    return missing


def score_models(stage: Stage, *, models: Sequence[TrainedModel]) -> None:
    """Stores the missing scores. Only new test images need the detector, which loads torch."""
    project, undetected = stage.run.project, defaultdict(set)
    missing = missing_scores(project, models)
    for one in missing:
        if one.needs_detection:
            undetected[one.model].add(one.image_id)
    for index, (model, ids) in enumerate(undetected.items()):
        images = project.images.filter(pk__in=ids)
        detect_images(stage.part(index, len(undetected)), model=model, images=images)
    for one in missing:
        stage.report(1)
        store_score(one)


def store_score(missing: MissingScore) -> None:
    """Scores a stored detection against a version, if both are there."""
    model = missing.model
    detection = model.detections.filter(image=missing.image_id, key=missing.key).first()
    version = Version.objects.select_related("image").filter(pk=missing.version_id).first()
    if detection is None or version is None:
        return
    about = {"model": model, "image": version.image, "version": version, "key": missing.key}
    rows = []
    for kind in set(version.read_kinds()) & set(model.card.kinds):
        score = match_version(version, detection.read_points(), kind).score
        rows.append(ImageScore(**about, kind=kind.label, f1=score.f1, **asdict(score)))
    with storing_for(missing.image_id) as exists:
        # Changing an image's channels deletes its detections, and may have done so meanwhile.
        if exists and model.detections.filter(pk=detection.pk).exists():
            model.scores.filter(version=version).delete()
            ImageScore.objects.bulk_create(rows)


def match_version(version: Version, found: Points, kind: Kind) -> Matching:
    """Matches within the graders' region: a cone where the model gave up counts as missed."""
    shape, region = version.image.shape, version.read_region()
    return match(version.read_points(), found, shape, region=region, kind=kind)
