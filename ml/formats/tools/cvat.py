"""CVAT's XML, in the form "CVAT for images 1.1"."""

from collections.abc import Iterable, Iterator
from xml.sax.saxutils import quoteattr

from ml.formats.interface import ExportedImage, Format, OpenedFile, annotation_files
from ml.formats.labels import LabelledPoints, labelled, stated_shape
from ml.formats.marks import Convention, FileMarks
from ml.points import Kind


def read(file: OpenedFile) -> list[FileMarks] | None:
    if file.xml.tag != "annotations":
        return None
    gathered = LabelledPoints()
    for image in file.xml.iter("image"):
        name = image.attrib["name"]
        gathered.shapes[name] = stated_shape(image.get("height"), image.get("width"))
        for shape in image:
            if shape.tag != "points":
                gathered.others[name] += 1
                continue
            for pair in filter(str.strip, shape.attrib["points"].split(";")):
                x, y = map(float, pair.split(","))
                gathered.rows.append((name, shape.get("label", ""), x, y))
    return gathered.marks(file, "CVAT", Convention.XY_FROM_CORNER)


def cvat_lines(images: Iterable[ExportedImage]) -> Iterator[str]:
    labels = "".join(f"<label><name>{k.label}</name><type>points</type></label>" for k in Kind)
    yield '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>\n'
    yield f"  <meta><task><labels>{labels}</labels></task></meta>\n"
    for number, image in enumerate(images):
        height, width = image.shape
        name = quoteattr(image.file_name)
        yield f'  <image id="{number}" name={name} width="{width}" height="{height}">\n'
        for kind, x, y in labelled(image.points, Convention.XY_FROM_CORNER):
            yield f'    <points label="{kind.label}" occluded="0" points="{x!r},{y!r}"/>\n'
        yield "  </image>\n"
    yield "</annotations>\n"


FORMAT = Format(
    "CVAT",
    "One XML file, CVAT for images 1.1",
    endings=(".xml",),
    read=read,
    write_for_all=annotation_files(".xml", cvat_lines),
)
