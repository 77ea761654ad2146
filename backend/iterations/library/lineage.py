"""Which models have learned from a subject."""

from django.db.models import QuerySet

from backend.errors import ConflictError
from backend.imaging.models import Subject
from backend.iterations.models import ModelOrigin, TrainedModel, Use, UsedVersion
from backend.jobs.models import ACTIVE


def models_that_learned_from(*, subject: Subject) -> list[TrainedModel]:
    """The models that learned from the subject's images, or whose cards list its code.

    The card covers ancestors and uploads. Starters are left out: they came before the project,
    and the dashboard warns of an overlap.
    """
    taught = set(_training_uses(subject).values_list("iteration__model", flat=True))
    own = subject.project.trained_models.filter(
        origin__in=[ModelOrigin.TRAINED, ModelOrigin.UPLOADED]
    )
    models = own.order_by("pk")
    return [one for one in models if one.pk in taught or one.card.learned_subject(subject.code)]


def require_unlearned(*, subject: Subject) -> None:
    """Refuses a test subject that a model has learned from, or is learning from now."""
    if models := models_that_learned_from(subject=subject):
        names = ", ".join(model.name for model in models)
        raise ConflictError(
            f"{subject.code} cannot move to the test split: {names} learned from it, "
            "so its scores would flatter the model."
        )
    if _training_uses(subject).filter(iteration__job__state__in=ACTIVE).exists():
        raise ConflictError(
            f"{subject.code} cannot move to the test split: an iteration is training on it."
        )


def _training_uses(subject: Subject) -> QuerySet[UsedVersion]:
    return UsedVersion.objects.filter(version__image__batch__subject=subject).exclude(
        use=Use.SCORED
    )
