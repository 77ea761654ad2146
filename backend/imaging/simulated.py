"""What is called simulated: an image that the simulator made, and figures from such images.

The mark is each image's own, set when it is imported. A project has none to keep in step.
"""

from collections.abc import Iterable

from django.db.models import QuerySet

from backend.imaging.models import Image

SIMULATED, PARTLY_SIMULATED = "simulated", "partly simulated"


def simulated_label(marks: Iterable[bool]) -> str:
    """What to call data from images with these marks. Real data needs no word, and gets ""."""
    present = set(marks)
    if True not in present:
        return ""
    return PARTLY_SIMULATED if False in present else SIMULATED


def simulated_label_of(images: QuerySet[Image]) -> str:
    return simulated_label(images.order_by().values_list("simulated", flat=True).distinct())
