"""Which models have learned from a subject."""

from django.db.models import QuerySet

from backend.errors import ConflictError
from backend.imaging.models import Subject
from backend.iterations.models import ModelOrigin, TrainedModel, Use, UsedVersion
from backend.jobs.models import ACTIVE


def models_that_learned_from(*, subject: Subject) -> list[TrainedModel]:
    """By its code, which covers ancestors and uploads, or by its images, should the code change.

    Starters are left out. They came before the project, and the dashboard warns of an overlap.
    """
    taught = set(_lessons(subject).values_list("iteration__model", flat=True))
    own = subject.project.trained_models.filter(
        origin__in=[ModelOrigin.TRAINED, ModelOrigin.UPLOADED]
    )
    models = own.order_by("pk")
    return [one for one in models if one.pk in taught or one.card.learned_subject(subject.code)]


def require_unlearned(*, subject: Subject) -> None:
    """A subject may become a test subject only if no model has seen it, or is seeing it now."""
    if models := models_that_learned_from(subject=subject):
        names = ", ".join(model.name for model in models)
        raise ConflictError(
            f"{subject.code} cannot move to the test split: {names} learned from it, "
            "so its scores would flatter the model."
        )
    if _lessons(subject).filter(iteration__job__state__in=ACTIVE).exists():
        raise ConflictError(
            f"{subject.code} cannot move to the test split: an iteration is training on it."
        )


def _lessons(subject: Subject) -> QuerySet[UsedVersion]:
    return UsedVersion.objects.filter(version__image__batch__subject=subject).exclude(
        use=Use.SCORED
    )
