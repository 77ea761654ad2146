"""Moving a subject between the training and the test split."""

from django.db import transaction

from backend.accounts.projects import lock_project
from backend.annotations.drafts import restart
from backend.annotations.models import Draft, Proposal, Version
from backend.annotations.proposals import CLASSICAL, starting_proposal
from backend.errors import ConflictError
from backend.imaging.models import Split, Subject
from backend.iterations.library.lineage import require_unlearned


@transaction.atomic
def move_subject(*, subject: Subject, split: str) -> None:
    if subject.split == split:
        return
    lock_project(project=subject.project)
    subject.split = split
    subject.save(update_fields=["split"])
    if split == Split.TEST:
        try:
            require_unlearned(subject=subject)
            _withdraw_model_proposals(subject)
        except ConflictError:
            subject.split = Split.TRAIN
            raise


def _withdraw_model_proposals(subject: Subject) -> None:
    """Starts untouched drafts again from the classical detector, and refuses if others exist."""
    suspect = Proposal.objects.filter(image__batch__subject=subject).exclude(CLASSICAL)
    drafts = list(Draft.objects.select_for_update().filter(proposal__in=suspect.values("pk")))
    if Version.objects.filter(proposal__in=suspect).exists() or any(d.is_edited for d in drafts):
        raise ConflictError(
            f"{subject.code} cannot move to the test split: its images were corrected from a "
            "model's proposals, and such labels would flatter the model."
        )
    # A grader may have one of these open at this moment.
    for draft in drafts:
        restart(draft=draft, start=starting_proposal(image=draft.image))
