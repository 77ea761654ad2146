"""Metricks' scale table."""

from collections.abc import Iterable

from ml.formats.facts import Facts
from ml.formats.safe_csv import csv_text
from ml.names import STANDARD_AXIAL_LENGTH_MM, um_per_degree


def metricks_table(images: Iterable[tuple[str, Facts]]) -> str:
    """Writes Metricks' scale table.

    With no axial length, the standard eye's stands in, and the scale still holds.
    """
    return csv_text(
        (
            name,
            facts.axial_length_mm or STANDARD_AXIAL_LENGTH_MM,
            um_per_degree(facts.axial_length_mm) / facts.um_per_px,
        )
        for name, facts in images
        if facts.um_per_px
    )
