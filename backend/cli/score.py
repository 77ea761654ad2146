import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from tqdm import tqdm

from backend.cli.reading import with_reading
from ml.acquisitions import pair_channels
from ml.errors import InputError
from ml.folders import find_images, find_marks, gradings
from ml.formats.conversion import Canvas, converted
from ml.formats.marks import FileMarks, kinds_in
from ml.formats.placing import Reading
from ml.names import parse_name
from ml.points import Kind, Points, leading_kind
from ml.samples import main_kind
from ml.scoring import Score, f1_interval, score_image, summarise
from ml.simulator.files import is_simulated

FOLDER = click.Path(path_type=Path)


@click.command()
@click.argument("images", nargs=-1, required=True, type=FOLDER)
@click.option("--points", type=FOLDER, required=True, metavar="DIR", help="The checked points.")
@click.option("--found", type=FOLDER, required=True, metavar="DIR", help="The detections.")
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Cones or else RPE cells at the top level, rods under 'rods'.",
)
@with_reading
def command(
    images: tuple[Path, ...], points: Path, found: Path, as_json: bool, reading: Reading
) -> None:
    """Compare detections with checked points: F1 (Dice), precision and recall over IMAGES.

    Both folders may hold any point format that Coneloop imports. Only the kinds and the region
    that were graded count, less the areas that the detections' own files give as ungradable.
    """
    acquisitions = pair_channels(find_images(images))
    detections = find_marks(acquisitions, found, reading, detections=True).by_image
    acquisitions = [a.showing(kinds_in(d)) for a, d in zip(acquisitions, detections, strict=True)]
    detected_in = {each.first_file: d for each, d in zip(acquisitions, detections, strict=True)}
    scores: dict[Kind, list[tuple[str, Score]]] = {kind: [] for kind in Kind}
    notes: list[str] = []
    checked, lacking = [], []
    partly_marked, graded_px2, scored_px2 = 0, 0.0, 0.0
    graded = gradings(acquisitions, points, reading, notes.append)
    for image, canvas, truth in tqdm(graded, "Scoring", unit="image", delay=2, leave=False):
        checked.append(image.name)
        if not (detected := detected_in[image.first_file]):
            lacking.append(image.name)
            continue
        shown = main_kind(canvas.channels)
        proposed = Points.joined([_as_found(one.as_kind(shown), canvas, notes) for one in detected])
        partly_marked += not truth.region.is_whole
        region = truth.region
        for each in detected:
            region = region.less(each.ungradable.region) if each.ungradable else region
        graded_px2 += truth.region.geometry(canvas.shape).area
        scored_px2 += region.geometry(canvas.shape).area
        for kind in truth.kinds:
            score = score_image(truth.points, proposed, canvas.shape, region=region, kind=kind)
            scores[kind].append((parse_name(image.first_file.name).subject or "", score))
    # Leaving these out would flatter a detector that fails on the hard images.
    if lacking:
        others = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
        raise InputError(f"{found}: holds no detections for {lacking[0]}{others}")

    counted = {
        "Images left out, having no checked points": len(acquisitions) - len(checked),
        "Images scored only inside the outline of their points": partly_marked,
        "Images that are simulated": sum(map(is_simulated, checked)),
    }
    notes += [f"{what}: {count}." for what, count in counted.items() if count]
    left_out = 100 * (1 - scored_px2 / graded_px2) if graded_px2 else 0.0
    if left_out > 0:
        notes.append(
            f"Graded area not scored, as the detector found it ungradable: {left_out:.2g}%."
        )
    for note in notes:
        click.echo(note, err=True)
    results = {kind: _result(scores[kind]) for kind in Kind}
    if as_json:
        top = leading_kind(kind for kind in Kind if scores[kind])
        rest = {k.plural: results[k] if scores[k] else None for k in Kind if k is not Kind.CONE}
        about = {"ungradable_percent": left_out, **rest, "notes": notes}
        click.echo(json.dumps({"kind": top.label, **results[top], **about}, indent=2))
    else:
        click.echo("\n\n".join(_text(kind, results[kind]) for kind in Kind if scores[kind]))


def _as_found(marks: FileMarks, canvas: Canvas, notes: list[str]) -> Points:
    """Detections in pixels, with their duplicates and strays. A poor detector is scored too."""
    if marks.detected:
        return marks.points
    try:
        return converted(marks, canvas, None, [])[0]
    except InputError as error:
        if marks.unit == "um":
            raise
        notes.append(f"Scored as it is written, though {error}.")
        return marks.points


def _result(scored: list[tuple[str, Score]]) -> dict[str, Any]:
    subjects, scores = [subject for subject, _ in scored], [score for _, score in scored]
    return {**asdict(summarise(scores)), "f1_interval": f1_interval(scores, subjects)}


def _text(kind: Kind, result: dict[str, Any]) -> str:
    def shown(name: str, digits: int = 4) -> str:
        return "undefined" if result[name] is None else f"{result[name]:.{digits}f}"

    interval = result["f1_interval"]
    over_subjects = "  (95% interval over subjects {:.4f} to {:.4f})"
    lines = {
        f"Images with {kind.nouns} graded": result["images"],
        "F1 (Dice)": shown("f1") + (over_subjects.format(*interval) if interval else ""),
        "Precision": shown("precision"),
        "Recall": shown("recall"),
        "Mean distance, px": shown("mean_distance_px", 2),
        "Hits": f"{result['true_positives']:,}",
        "Misses": f"{result['false_negatives']:,}",
        "False detections": f"{result['false_positives']:,}",
    }
    return "\n".join(f"{label:<25} {value}" for label, value in lines.items())
