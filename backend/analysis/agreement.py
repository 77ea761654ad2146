"""The second grader beside the model, as in Tables 2 and 3 of Cunefare et al. 2019."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from django.db.models import F

from backend.accounts.models import Project, User
from backend.analysis.updating import current_figures
from backend.grading.second_gradings import second_gradings_in
from backend.grading.visibility import blinded_image_ids
from backend.imaging.models import Split
from backend.iterations.library.current import CurrentModels
from backend.iterations.models import ImageScore
from ml.crossvalidation import SECOND_GRADER, Row, table
from ml.points import Kind
from ml.scoring import Score

ScoresByVersion = Mapping[int, dict[Kind, Score]]


def agreement_rows(*, project: Project, user: User) -> list[Row]:
    """The second grader's scores and the current model's, both against the first grading.

    They are of the same images, where there are any that both were scored on.
    """
    twice = second_gradings_in(project)
    people = {each.first_id: scores for each in twice if (scores := each.read_scores())}
    if not people:
        return []
    model = _model_scores(project, user, first_ids=people)
    shared = people.keys() & model.keys()
    rows = table(SECOND_GRADER, list(people.values()))
    if not shared:
        return rows + table("Model, on the test images", list(model.values()))
    if shared != people.keys():
        rows += table("Second grader, on test images", [people[each] for each in shared])
    return rows + table("Model, on the same images", [model[each] for each in shared])


def _model_scores(project: Project, user: User, *, first_ids: Collection[int]) -> ScoresByVersion:
    scores = ImageScore.objects.filter(
        image__project=project, image__deleted_at=None, image__batch__subject__split=Split.TEST
    ).exclude(image__in=blinded_image_ids(user=user))
    if current_figures(project=project)[0] is None:
        return {}  # The scores are catching up with new labels.
    current = CurrentModels(project)
    for chosen in (
        scores.filter(version__in=first_ids),
        scores.filter(version=F("image__reference")),
    ):
        found: defaultdict[int, dict[Kind, Score]] = defaultdict(dict)
        for version_id, model_id, channel_set, simulated, label, *counts in chosen.values_list(
            *("version", "model", "image__channel_set", "image__simulated", "kind"),
            *("true_positives", "false_positives", "false_negatives"),
        ):
            serving = current.serving(channel_set, simulated=simulated)
            if serving and serving.pk == model_id:
                found[version_id][Kind[label.upper()]] = Score(*counts)
        if found:
            break
    return found
