"""What the lead may say about an export."""

from typing import Literal

from pydantic import BaseModel

FORMAT_NAMES = {
    "coneloop": "Coneloop",
    "metricks": "Metricks",
    "conemapper": "ConeMapper",
    "imagej": "ImageJ ROI",
    "napari": "napari",
    "exact": "EXACT",
    "cvat": "CVAT",
    "coco": "COCO keypoints",
    "cellpose": "Cellpose masks",
}


class ExportChoices(BaseModel, frozen=True):
    """An empty filter lets everything through."""

    format: str = "coneloop"
    subjects: list[str] = []
    split: Literal["", "train", "test"] = ""
    statuses: list[str] = []
    iteration: int | None = None
    replace_codes: bool = False
