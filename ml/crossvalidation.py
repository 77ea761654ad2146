"""Leave-one-subject-out cross-validation, with the table of Cunefare et al. 2019."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean, median, stdev

from ml.detection.interface import Progress
from ml.detection.recipes import DEFAULT_ARCHITECTURE, architecture_named
from ml.detection.train import train
from ml.errors import InputError
from ml.names import subject_key
from ml.points import Kind
from ml.samples import LabelledImage, Modality, channels_to_read
from ml.scoring import Grading, Score, score_kinds, score_second_grading

SECOND_GRADER = "Second grader"


@dataclass(frozen=True)
class Spread:
    """Over images. One image has no standard deviation."""

    mean: float
    sd: float | None
    median: float


@dataclass(frozen=True)
class Row:
    method: str
    kind: str
    images: int
    true_positive_rate: Spread | None
    false_discovery_rate: Spread | None
    dice: Spread | None


@dataclass(frozen=True)
class Fold:
    """Counted from 1."""

    number: int
    folds: int
    subject: str


def cross_validate(
    images: Sequence[LabelledImage],
    *,
    second_grader: Sequence[Mapping[Kind, Score]] = (),
    architecture: str = DEFAULT_ARCHITECTURE,
    preset: str | None = None,
    options: Mapping[str, str] | None = None,
    channels: Sequence[Modality] | None = None,
    seed: int = 0,
    steps: int | None = None,
    on_progress: Callable[[Fold, Progress], None] = lambda fold, progress: None,
) -> list[Row]:
    """Each subject is scored by a model that was trained, and tuned, from scratch on the others.

    `second_grader` holds that grader's scores, image by image, for the table's other row.
    """
    method = architecture_named(architecture).label
    subjects = sorted({image.subject for image in images})
    if len(subjects) < 2:
        raise InputError(
            f"cross-validation needs labelled images of at least 2 subjects, not {len(subjects)}"
        )
    # Chosen over all folds, or one fold's model could need a channel that its own subject lacks.
    shared = [one for one in Modality if all(one in image.channels for image in images)]
    if not shared:
        raise InputError("the images share no channel: cross-validate one modality at a time")
    channels = channels or channels_to_read(shared)
    scores = []
    for number, subject in enumerate(subjects, start=1):
        detector = train(
            [image for image in images if image.subject != subject],
            architecture=architecture,
            preset=preset,
            options=options,
            channels=channels,
            seed=seed,
            steps=steps,
            on_progress=partial(on_progress, Fold(number, len(subjects), subject)),
        )
        for image in images:
            if image.subject == subject:
                scores.append(score_kinds(image, detector.detect(image.channels).points))
    rows = [*table(method, scores), *table(SECOND_GRADER, second_grader)]
    return sorted(rows, key=lambda row: row.kind)


def second_grader_scores(
    images: Sequence[LabelledImage], second_gradings: Sequence[LabelledImage]
) -> list[dict[Kind, Score]]:
    """Scores each second grading against the image that has its subject and name."""
    firsts = {(subject_key(image.subject), image.name): image for image in images}
    return [
        score_second_grading(
            Grading(first.points, first.region, first.kinds),
            Grading(second.points, second.region, second.kinds),
            first.shape,
        )
        for second in second_gradings
        if (first := firsts.get((subject_key(second.subject), second.name)))
    ]


def table(method: str, images: Sequence[Mapping[Kind, Score]]) -> list[Row]:
    rows = []
    for kind in Kind:
        if scores := [one[kind] for one in images if kind in one]:
            found = _spread(score.recall for score in scores)
            false = _spread(None if one.precision is None else 1 - one.precision for one in scores)
            dice = _spread(score.f1 for score in scores)
            rows.append(Row(method, kind.label, len(scores), found, false, dice))
    return rows


def _spread(values: Iterable[float | None]) -> Spread | None:
    known = [value for value in values if value is not None]
    if not known:
        return None
    return Spread(fmean(known), stdev(known) if len(known) > 1 else None, median(known))
