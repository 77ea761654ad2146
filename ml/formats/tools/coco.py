"""COCO keypoints."""

import json
from collections.abc import Iterable, Iterator

from ml.formats.interface import ExportedImage, Format, OpenedFile, annotation_files
from ml.formats.labels import BOX_RADIUS_PX, LabelledPoints, labelled, stated_shape
from ml.formats.marks import Convention, FileMarks
from ml.points import Kind


def read(file: OpenedFile) -> list[FileMarks] | None:
    document = file.json
    if not isinstance(document, dict) or not {"images", "annotations"} <= document.keys():
        return None
    gathered = LabelledPoints()
    names = {image["id"]: str(image["file_name"]) for image in document["images"]}
    labels = {each["id"]: str(each["name"]) for each in document.get("categories", [])}
    for image in document["images"]:
        gathered.shapes[names[image["id"]]] = stated_shape(image.get("height"), image.get("width"))
    for annotation in document["annotations"]:
        name, values = names[annotation["image_id"]], annotation.get("keypoints", [])
        label = labels.get(annotation.get("category_id"), "")
        gathered.others[name] += not values
        triples = zip(values[::3], values[1::3], values[2::3], strict=True)
        gathered.rows += [(name, label, float(x), float(y)) for x, y, seen in triples if seen]
    return gathered.marks(file, "COCO keypoints", Convention.XY_FROM_0)


def coco_lines(images: Iterable[ExportedImage]) -> Iterator[str]:
    listed, count, side = [], 0, 2 * BOX_RADIUS_PX
    yield '{"info": {"description": "Photoreceptor centres"}, "licenses": [], "annotations": ['
    for image_id, image in enumerate(images, 1):
        height, width = image.shape
        listed.append(
            {"id": image_id, "file_name": image.file_name, "width": width, "height": height}
        )
        for kind, x, y in labelled(image.points, Convention.XY_FROM_0):
            count += 1
            annotation = {
                "id": count,
                "image_id": image_id,
                "category_id": kind + 1,
                "keypoints": [x, y, 2],
                "num_keypoints": 1,
                "bbox": [x - BOX_RADIUS_PX, y - BOX_RADIUS_PX, side, side],
                "area": side**2,
                "iscrowd": 0,
            }
            yield ("\n" if count == 1 else ",\n") + json.dumps(annotation)
    categories = [
        {"id": kind + 1, "name": kind.label, "keypoints": ["centre"], "skeleton": []}
        for kind in Kind
    ]
    yield f'\n], "images": {json.dumps(listed)}, "categories": {json.dumps(categories)}}}\n'


FORMAT = Format(
    "COCO keypoints",
    "One JSON file",
    endings=(".json",),
    read=read,
    write_for_all=annotation_files(".json", coco_lines),
)
