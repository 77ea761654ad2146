"""General annotation tools, whose one file covers many images: EXACT, CVAT and COCO keypoints."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element
from xml.sax.saxutils import quoteattr

import numpy as np

from ml.errors import InputError
from ml.formats.marks import Convention, FileMarks, kinds_of_labels, written_points
from ml.points import Kind, Points
from ml.regions import Shape

EXACT_LINE = re.compile(r"^([^|\n]+)\|([^|\n]*)\|\s*(\{.*\})\s*\|", re.MULTILINE)
_BOX_RADIUS_PX = 3


@dataclass(frozen=True)
class Annotated:
    file_name: str
    shape: Shape
    points: Points


class _Gathered:
    """Labelled points, image by image."""

    def __init__(self) -> None:
        self.shapes: dict[str, Shape | None] = {}
        self.rows: list[tuple[str, str, float, float]] = []
        self.others: defaultdict[str, int] = defaultdict(int)

    def marks(self, file: str, tool: str, convention: Convention) -> list[FileMarks]:
        kinds, notes = kinds_of_labels(file, [label for _, label, _, _ in self.rows])
        points = written_points(file, [row[2:] for row in self.rows], kind=kinds)
        rows_of = defaultdict(list)
        for index, row in enumerate(self.rows):
            rows_of[row[0]].append(index)
        if not rows_of:
            raise InputError(f"{file}: is a {tool} file with no points")
        # These tools list images that nobody has opened, so no points does not mean no cones.
        return [
            FileMarks(
                file,
                tool,
                convention,
                Points.joined([points[np.array(rows)]]),
                image=image,
                shape=self.shapes.get(image),
                notes=notes + self._left_out(image),
            )
            for image, rows in rows_of.items()
        ]

    def _left_out(self, image: str) -> tuple[str, ...]:
        count = self.others[image]
        return (f"{count:,} annotations are not points, and are left out.",) if count else ()


def read_exact(file: str, text: str) -> list[FileMarks]:
    gathered = _Gathered()
    for number, line in enumerate(text.splitlines(), 1):
        if "|" not in line:
            continue
        try:
            image, label, vector = (part.strip() for part in line.split("|")[:3])
            box = json.loads(vector)
            x, y = ((float(box[f"{axis}1"]) + float(box[f"{axis}2"])) / 2 for axis in "xy")
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{file}: line {number}: is not image|type|{{box}}|") from None
        if "x3" in box:
            gathered.others[image] += 1
        else:
            gathered.rows.append((image, label, x, y))
    return gathered.marks(file, "EXACT", Convention.XY_FROM_CORNER)


def read_cvat(file: str, root: Element) -> list[FileMarks]:
    gathered = _Gathered()
    for image in root.iter("image"):
        name = image.attrib["name"]
        gathered.shapes[name] = _shape(image.get("height"), image.get("width"))
        for shape in image:
            if shape.tag != "points":
                gathered.others[name] += 1
                continue
            for pair in filter(str.strip, shape.attrib["points"].split(";")):
                x, y = map(float, pair.split(","))
                gathered.rows.append((name, shape.get("label", ""), x, y))
    return gathered.marks(file, "CVAT", Convention.XY_FROM_CORNER)


def read_coco(file: str, document: dict[str, Any]) -> list[FileMarks]:
    gathered = _Gathered()
    names = {image["id"]: str(image["file_name"]) for image in document["images"]}
    labels = {each["id"]: str(each["name"]) for each in document.get("categories", [])}
    for image in document["images"]:
        gathered.shapes[names[image["id"]]] = _shape(image.get("height"), image.get("width"))
    for annotation in document["annotations"]:
        name, values = names[annotation["image_id"]], annotation.get("keypoints", [])
        label = labels.get(annotation.get("category_id"), "")
        gathered.others[name] += not values
        triples = zip(values[::3], values[1::3], values[2::3], strict=True)
        gathered.rows += [(name, label, float(x), float(y)) for x, y, seen in triples if seen]
    return gathered.marks(file, "COCO keypoints", Convention.XY_FROM_0)


def _shape(height: Any, width: Any) -> Shape | None:
    return (int(height), int(width)) if height and width else None


def _labelled(points: Points, convention: Convention) -> Iterator[tuple[Kind, float, float]]:
    for kind, (x, y) in zip(points.kind, convention.from_xy(points.xy).tolist(), strict=True):
        yield Kind(kind), x, y


def exact_lines(images: Iterable[Annotated]) -> Iterator[str]:
    """EXACT's boxes have whole corners, so a centre is kept to the nearest half pixel."""
    for image in images:
        for kind, x, y in _labelled(image.points, Convention.XY_FROM_CORNER):
            (x1, x2), (y1, y2) = (_box_sides(centre) for centre in (x, y))
            box = json.dumps({"x1": x1, "y1": y1, "x2": x2, "y2": y2}, separators=(",", ":"))
            yield f"{image.file_name}|{kind.label}|{box}|\n"


def _box_sides(centre: float) -> tuple[int, int]:
    twice = round(2 * centre)
    low = max(0, twice // 2 - _BOX_RADIUS_PX)
    return low, twice - low


def cvat_lines(images: Iterable[Annotated]) -> Iterator[str]:
    labels = "".join(f"<label><name>{k.label}</name><type>points</type></label>" for k in Kind)
    yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
    yield f"  <meta><task><labels>{labels}</labels></task></meta>\n"
    for number, image in enumerate(images):
        height, width = image.shape
        name = quoteattr(image.file_name)
        yield f'  <image id="{number}" name={name} width="{width}" height="{height}">\n'
        for kind, x, y in _labelled(image.points, Convention.XY_FROM_CORNER):
            yield f'    <points label="{kind.label}" occluded="0" points="{x!r},{y!r}"/>\n'
        yield "  </image>\n"
    yield "</annotations>\n"


def coco_lines(images: Iterable[Annotated]) -> Iterator[str]:
    listed, count, side = [], 0, 2 * _BOX_RADIUS_PX
    yield '{"info": {"description": "Photoreceptor centres"}, "licenses": [], "annotations": ['
    for image_id, image in enumerate(images, 1):
        height, width = image.shape
        listed.append(
            {"id": image_id, "file_name": image.file_name, "width": width, "height": height}
        )
        for kind, x, y in _labelled(image.points, Convention.XY_FROM_0):
            count += 1
            annotation = {
                "id": count,
                "image_id": image_id,
                "category_id": kind + 1,
                "keypoints": [x, y, 2],
                "num_keypoints": 1,
                "bbox": [x - _BOX_RADIUS_PX, y - _BOX_RADIUS_PX, side, side],
                "area": side**2,
                "iscrowd": 0,
            }
            yield ("\n" if count == 1 else ",\n") + json.dumps(annotation)
    categories = [
        {"id": kind + 1, "name": kind.label, "keypoints": ["centre"], "skeleton": []}
        for kind in Kind
    ]
    yield f'\n], "images": {json.dumps(listed)}, "categories": {json.dumps(categories)}}}\n'
