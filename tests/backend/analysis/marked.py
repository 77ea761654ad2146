"""Images with points, for the analysis to measure."""

import re
from html import unescape

from backend.annotations.models import Origin
from backend.grading.workflow import record_version
from ml.points import Points
from ml.regions import Region
from ml.samples import LabelledImage, Modality
from tests.factories import make_image
from tests.ml.metrics.lattices import drawn, hexagonal

# Of a lattice 10 px apart, at 0.5 µm per pixel.
DENSITY_PER_MM2 = 46_188.02
WHOLE = Region()


def lattice(project, *, spacing=10, side=160, checked=True, um_per_px=0.5, **fields):
    xy = hexagonal(spacing, side)
    pixels = {Modality.CONFOCAL: drawn(xy, side) + 5}
    sample = LabelledImage("lattice", "", pixels, Points.at(xy))
    image = make_image(project, sample=sample, um_per_px=um_per_px, **fields)
    return check(image) if checked else image


def check(image, *, points=None, region=WHOLE, origin=Origin.IMPORTED, **more):
    points = image.sample.points if points is None else points
    kinds = image.sample.kinds
    record_version(image=image, points=points, region=region, kinds=kinds, origin=origin, **more)
    return image


def study_url(project, rest=""):
    return f"/api/projects/{project.pk}/analysis{rest}"


def image_url(image, rest=""):
    return f"/api/projects/{image.project_id}/images/{image.pk}/analysis{rest}"


def report_tables(html):
    """Each table of a report, as rows by their headings."""
    tables = []
    for table in re.findall(r"<table>.*?</table>", html, re.DOTALL):
        headings, *rows = (
            [unescape(cell) for cell in re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", row)]
            for row in re.findall(r"<tr>.*?</tr>", table, re.DOTALL)
        )
        tables.append([dict(zip(headings, row, strict=False)) for row in rows])
    return tables
