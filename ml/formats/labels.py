"""What general annotation tools share: one file, with freely labelled points of many images."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ml.errors import InputError
from ml.formats.interface import OpenedFile
from ml.formats.marks import Convention, FileMarks, Part, divided, kinds_of_labels, written_points
from ml.points import Kind, Points
from ml.regions import Shape

# For the tools that want a box around each point.
BOX_RADIUS_PX = 3


class LabelledPoints:
    """Gathers rows of image, label, x and y, and counts each image's other annotations."""

    def __init__(self) -> None:
        self.shapes: dict[str, Shape | None] = {}
        self.rows: list[tuple[str, str, float, float]] = []
        self.others: defaultdict[str, int] = defaultdict(int)

    def marks(self, file: OpenedFile, tool: str, convention: Convention) -> list[FileMarks]:
        # These tools list images that nobody has opened, so no points does not mean no cones.
        if not self.rows:
            raise InputError(f"{file.name}: is a {tool} file with no points")
        kinds, notes = kinds_of_labels(file.name, [row[1] for row in self.rows], file.answers)
        points = written_points(file.name, [row[2:] for row in self.rows], kind=kinds)
        whole = FileMarks(file.name, tool, convention, points)
        return [
            replace(
                marks,
                written=Points.joined([marks.written]),
                shape=self.shapes.get(marks.image),
                notes=notes + self._left_out(marks.image),
            )
            for marks in divided(whole, [Part(row[0]) for row in self.rows])
        ]

    def _left_out(self, image: str) -> tuple[str, ...]:
        count = self.others[image]
        return (f"{count:,} annotations are not points, and are left out.",) if count else ()


def stated_shape(height: Any, width: Any) -> Shape | None:
    return (int(height), int(width)) if height and width else None


def labelled(points: Points, convention: Convention) -> Iterator[tuple[Kind, float, float]]:
    """Each point's kind, and its coordinates as the tool writes them."""
    for kind, (x, y) in zip(points.kind, convention.from_xy(points.xy).tolist(), strict=True):
        yield Kind(kind), x, y
