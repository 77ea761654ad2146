"""Keeping the proposals of unlabelled images up to date."""

from collections import defaultdict

from django.db.models import OuterRef, QuerySet, Subquery

from backend.annotations.models import Proposal
from backend.imaging.models import Image, Split, Status
from backend.iterations.library.current import CurrentModels
from backend.iterations.models import TrainedModel
from backend.iterations.proposing.detecting import detect_images
from backend.jobs.progress import Stage
from ml.simulator.files import is_simulated


def awaiting_marks(images: QuerySet[Image]) -> QuerySet[Image]:
    return images.filter(status__in=[Status.UNLABELLED, Status.QUEUED], reference=None)


def propose(stage: Stage, *, images: QuerySet[Image], models: CurrentModels) -> None:
    """Points that a lead imported as proposals stay."""
    waiting = awaiting_marks(images)
    wanted = outdated(waiting, models=models, keep_imported=True)
    # Test labels that began as a model's points would flatter that model.
    tests = waiting.filter(batch__subject__split=Split.TEST).exclude(proposals__origin="classical")
    wanted[None] += tests.values_list("pk", flat=True)
    for index, (model, ids) in enumerate(wanted.items()):
        some = Image.objects.filter(pk__in=ids)
        detect_images(stage.part(index, len(wanted)), model=model, images=some, propose=True)


def outdated(
    images: QuerySet[Image], *, models: CurrentModels, keep_imported: bool
) -> dict[TrainedModel | None, list[int]]:
    """The training images whose latest proposal is not by the model that serves them, by model."""
    latest = Proposal.objects.filter(image=OuterRef("pk")).order_by("-pk")[:1]
    rows = images.filter(batch__subject__split=Split.TRAIN).values_list(
        "pk",
        "name",
        "channel_set",
        Subquery(latest.values("origin")),
        Subquery(latest.values("model")),
    )
    wanted = defaultdict(list)
    for pk, name, channel_set, origin, model_id in rows:
        model = models.serving(channel_set, simulated=is_simulated(name))
        is_current = model_id == model.pk if model else origin == "classical"
        if not is_current and not (keep_imported and origin == "imported"):
            wanted[model].append(pk)
    return wanted
