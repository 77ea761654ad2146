"""Scoring models against the test images' reference versions."""

from dataclasses import asdict

from django.db.models import Exists, F, OuterRef, QuerySet

from backend.annotations.models import Version
from backend.imaging.models import Split
from backend.iterations.labels import checked_images, reference_ids, version_batches
from backend.iterations.library.model_files import channels_read_by
from backend.iterations.models import ImageScore, TrainedModel
from backend.iterations.proposing.detecting import detect_images
from backend.jobs.progress import Stage
from ml.points import Kind, Points
from ml.scoring import Matching, match


def standing_scores() -> QuerySet[ImageScore]:
    """Those against the present labels of images that are still in the test split."""
    return ImageScore.objects.filter(
        version=F("image__reference"),
        image__deleted_at=None,
        image__batch__subject__split=Split.TEST,
    )


def score_model(stage: Stage, *, model: TrainedModel) -> None:
    """Only new test images need the detector. New labels are set against what it found before."""
    images = checked_images(model.project, Split.TEST, channels_read_by(model))
    detected = Exists(model.detections.filter(image=OuterRef("pk")))
    detect_images(stage, model=model, images=images.filter(~detected), propose=False)
    scored = Exists(model.scores.filter(version=OuterRef("reference")))
    for versions in version_batches(reference_ids(images.filter(detected, ~scored))):
        detections = model.detections.filter(image__in=[one.image_id for one in versions])
        found = dict(detections.values_list("image", "points"))
        rows = [
            _row(model, version, kind, Points.from_bytes(found[version.image_id]))
            for version in versions
            for kind in version.read_kinds()
            if kind in model.card.kinds
        ]
        with stage.run.committing():
            ImageScore.objects.bulk_create(rows, ignore_conflicts=True)


def match_version(version: Version, found: Points, kind: Kind) -> Matching:
    shape, region = version.image.shape, version.read_region()
    return match(version.read_points(), found, shape, region=region, kind=kind)


def _row(model: TrainedModel, version: Version, kind: Kind, found: Points) -> ImageScore:
    score = match_version(version, found, kind).score
    return ImageScore(
        model=model,
        image=version.image,
        version=version,
        kind=kind.label,
        f1=score.f1,
        **asdict(score),
    )
