"""One image of an import, filled in step by step."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from backend.exchange.importing.inspection import Page
from backend.imaging.models import Image
from ml.folders import names_of
from ml.formats.facts import Facts
from ml.formats.matching import PointFile
from ml.formats.placing import PlacedPoints
from ml.regions import Shape
from ml.samples import Modality


@dataclass(eq=False)
class PlannedImage:
    key: str  # by which the lead's choices refer to it
    name: str
    shape: Shape
    # Empty for an image already in the project that only gains points or facts.
    pages: dict[Modality, Page]
    file_names: list[str]
    facts: Facts = field(default_factory=Facts)
    simulated: bool = False
    listed: bool = False  # in a Coneloop manifest, whose word is final
    existing: Image | None = None
    new_channels: dict[Modality, Page] = field(default_factory=dict)
    changed_facts: dict[str, Any] = field(default_factory=dict)

    point_files: list[PointFile] = field(default_factory=list)
    tool: str = ""
    convention: str = ""
    placed: PlacedPoints | None = None
    takes_points: bool = False  # false if they were refused, or are there already
    points_refused: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> list[str]:
        return [self.name, *names_of(self.file_names)]

    @property
    def folder(self) -> str:
        if self.pages:
            return PurePosixPath(self.file_names[0]).parent.as_posix()
        return self.facts.subject or ""

    @property
    def changes_anything(self) -> bool:
        return not self.existing or bool(
            self.new_channels or self.changed_facts or self.takes_points
        )
