"""Which models have learned from a subject."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet

from backend.imaging.models import Image, Subject
from backend.iterations.library.sharing import lab_keys
from backend.iterations.models import ModelOrigin, TrainedModel, Use, UsedVersion
from backend.jobs.models import ACTIVE
from ml.detection.sharing import has_learned


def models_that_learned_from(*, subject: Subject) -> list[TrainedModel]:
    """The models that learned from the subject's images, or whose cards know one of its codes.

    The card covers ancestors and uploads. Starters are left out: they came before the project,
    and the dashboard warns of an overlap.
    """
    taught = set(_training_uses(subject).values_list("iteration__model", flat=True).distinct())
    own = subject.project.trained_models.filter(
        origin__in=[ModelOrigin.TRAINED, ModelOrigin.UPLOADED]
    )
    models, keys = own.order_by("pk"), lab_keys()
    return [one for one in models if one.pk in taught or has_learned(one.card, subject.codes, keys)]


def is_being_learned(*, subject: Subject) -> bool:
    """Whether an iteration that trains on the subject is waiting or running."""
    return _training_uses(subject).filter(iteration__job__state__in=ACTIVE).exists()


def codes_known_to_uploads(*, subject: Subject) -> list[str]:
    """Those of its codes that an uploaded model learned from, on images that nobody here knows."""
    uploads = subject.project.trained_models.filter(origin=ModelOrigin.UPLOADED)
    return learned_codes(models=uploads, codes=subject.codes)


def learned_codes(*, models: Iterable[TrainedModel], codes: Iterable[str]) -> list[str]:
    """Those of the codes that one of the models has learned from."""
    cards, keys = [model.card for model in models], lab_keys()
    return [code for code in codes if any(has_learned(card, [code], keys) for card in cards)]


def _training_uses(subject: Subject) -> QuerySet[UsedVersion]:
    images = Image.with_deleted.filter(batch__subject=subject)
    parted_since = images.filter(
        Q(parted_from=OuterRef("version__image"))
        | Q(parted_from=OuterRef("version__image__cut_from")),
        created_at__gt=OuterRef("iteration__created_at"),
    )
    uses = UsedVersion.objects.filter(iteration__project=subject.project).exclude(use=Use.SCORED)
    return uses.filter(Q(version__image__in=images) | Exists(parted_since))
