"""NIH ConeDetectionML: rows of x and y, in a block for each frame of a stack."""

import math
import re
from itertools import pairwise

from ml.formats.columns import bare_points, rows_below_titles
from ml.formats.interface import Format, OpenedFile
from ml.formats.marks import Convention, FileMarks
from ml.formats.tables import TABLE_SUFFIXES

_MARK = re.compile(r'"?#(frame|meta|unchecked|del)\b\W*(\d+)?', re.IGNORECASE)


def read(file: OpenedFile) -> list[FileMarks] | None:
    table = file.table
    marks = {line: found for line, text in table.comments.items() if (found := _MARK.match(text))}
    if not marks:
        return None
    frames = {line: found[2] for line, found in marks.items() if found[1].lower() == "frame"}
    unchecked = [line for line, found in marks.items() if found[1].lower() == "unchecked"]
    rows, starts = rows_below_titles(table), list(frames) or [0]
    # Whatever comes before the first frame's line is that frame's.
    bounds = pairwise([0, *starts[1:], math.inf])
    found_marks = []
    for page, (start, end) in zip(_pages(list(frames.values())), bounds, strict=True):
        points = bare_points(table, [row for row in rows if start <= row.line < end])
        detected = any(start <= line < end for line in unchecked)
        found_marks.append(
            FileMarks(
                table.name,
                "NIH ConeDetectionML",
                Convention.XY_FROM_0,
                points,
                page=page,
                detected=detected,
            )
        )
    return [each for each in found_marks if len(each.written)] or found_marks[:1]


def _pages(numbers: list[str | None]) -> list[int | None]:
    """Each block's page. Frames count from 0, unless the blocks are numbered 1, 2, 3..."""
    if not numbers:
        return [None]
    stated = [int(number) for number in numbers if number]
    if len(stated) < len(numbers) or stated == [*range(1, len(stated) + 1)] != [1]:
        return [*range(len(numbers))]
    return [*stated]


FORMAT = Format("NIH ConeDetectionML", "", endings=TABLE_SUFFIXES, read=read)
