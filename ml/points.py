"""Cell centres: (x, y) in pixels, with (0, 0) the centre of the top-left pixel."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

MarkShape = Literal["dot", "diamond", "square", "ring", "plus", "cross"]


@dataclass(frozen=True)
class Traits:
    """What is particular to one kind of cell."""

    noun: str  # in a sentence; its plural adds an s
    # Its marks differ from the others' in shape too, whatever their colours stand for.
    colour: str
    shape: MarkShape
    # From the smallest to the largest that is met, for where too few marks give an image's own.
    spacings_px: tuple[float, ...]
    # A detection further than this from a mark is no hit, however sparse the mosaic.
    max_tolerance_px: float
    graded_key: str | None = None  # says in the editor that it was graded
    # The channels in which it is marked. An image is taken to show the first kind that lists its.
    shown_in: tuple[str, ...] = ("confocal", "split", "dark-field")
    only_in: str | None = None  # of those, the one that shows where its centre is
    is_dark: bool = False  # its centre is darker than its rim
    # It packs around the other kinds, so they are no gaps in it and its density gives no spacing.
    fills_gaps: bool = False
    # In a healthy retina, at the eccentricities of ml/histology.py. Empty where none is known.
    histology_per_mm2: tuple[float, ...] = ()
    has_peak: bool = False  # of density, at the fovea, with a density centroid
    has_reflectivity: bool = False  # its cells are grouped by brightness


class Kind(IntEnum):
    """The table of kinds of cell. The numbers are a stored format, and a new row takes the next."""

    traits: Traits

    CONE = 0, Traits(
        "cone", "#e69f00", "dot", (5, 7, 10, 14, 20), 16, "Shift+R",
        histology_per_mm2=(196_890, 121_619, 80_004, 57_712, 38_380, 19_699, 11_703, 9_118),
        has_peak=True, has_reflectivity=True,
    )  # fmt: skip
    ROD = 1, Traits(
        "rod", "#56b4e9", "diamond", (4, 6), 5, "R", only_in="confocal", fills_gaps=True,
        histology_per_mm2=(0, 74, 3_864, 13_439, 36_675, 68_997, 109_264, 132_354),
    )  # fmt: skip
    RPE = 2, Traits("RPE cell", "#cc79a7", "square", (9, 12, 16), 16, None, ("oct",), is_dark=True)

    def __new__(cls, code: int, traits: Any = None) -> Self:
        kind = int.__new__(cls, code)
        kind._value_, kind.traits = code, traits
        return kind

    @property
    def label(self) -> str:
        """The spelling used in files, the database and the API."""
        return self.name.lower()

    @property
    def plural(self) -> str:
        """The name of a field that holds something for each kind, such as `rods`."""
        return f"{self.label}s"

    @property
    def nouns(self) -> str:
        """Its cells in a sentence, such as `RPE cells`."""
        return f"{self.traits.noun}s"

    @property
    def title(self) -> str:
        """The noun at the start of a sentence."""
        return self.traits.noun[0].upper() + self.traits.noun[1:]

    @property
    def file_suffix(self) -> str:
        """What follows the image's name, in a format that keeps each kind in a file of its own."""
        return "" if self is Kind.CONE else f"_{self.plural}"


def leading_kind(kinds: Iterable[Kind]) -> Kind:
    """The kind whose mosaic an image with these kinds is of: rods only lie between cones."""
    return min((kind for kind in kinds if not kind.traits.fills_gaps), default=Kind.CONE)


class Source(IntEnum):
    IMPORTED = 0
    CLASSICAL = 1
    MODEL = 2
    PERSON = 3


MAX_ID = 2**53 - 1  # which a browser's numbers still hold exactly
# A stored format: changing it needs a migration.
RECORD = np.dtype(
    [("id", "<i8"), ("xy", "<f8", (2,)), ("score", "<f4"), ("kind", "u1"), ("source", "u1")]
)


@dataclass(frozen=True, eq=False)
class Points:
    """One compact array of points. A score is NaN where no detector gave one."""

    records: NDArray[np.void]

    @classmethod
    def at(
        cls,
        xy: ArrayLike,
        *,
        kind: ArrayLike = Kind.CONE,
        source: ArrayLike = Source.IMPORTED,
        score: ArrayLike = np.nan,
        ids: ArrayLike | None = None,
    ) -> Self:
        """Makes points at these positions.

        Each attribute is one value for all, or one per point. Ids default to 1, 2, 3...
        """
        positions = np.asarray(xy, dtype=np.float64).reshape(-1, 2)
        records = np.zeros(len(positions), RECORD)
        records["id"] = np.arange(1, len(positions) + 1) if ids is None else ids
        records["xy"] = positions
        records["score"] = score
        records["kind"] = kind
        records["source"] = source
        return cls(records)

    @classmethod
    def empty(cls) -> Self:
        return cls(np.zeros(0, RECORD))

    @classmethod
    def joined(cls, parts: Sequence["Points"]) -> Self:
        """All the parts' points, numbered afresh."""
        records = np.concatenate([np.zeros(0, RECORD), *(part.records for part in parts)])
        records["id"] = np.arange(1, len(records) + 1)
        return cls(records)

    @classmethod
    def from_bytes(cls, data: bytes | memoryview) -> Self:
        return cls(np.load(io.BytesIO(data), allow_pickle=False))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.save(buffer, self.records, allow_pickle=False)
        return buffer.getvalue()

    @property
    def ids(self) -> NDArray[np.int64]:
        return self.records["id"]

    @property
    def xy(self) -> NDArray[np.float64]:
        return self.records["xy"]

    @property
    def score(self) -> NDArray[np.float32]:
        return self.records["score"]

    @property
    def kind(self) -> NDArray[np.uint8]:
        return self.records["kind"]

    @property
    def source(self) -> NDArray[np.uint8]:
        return self.records["source"]

    def of_kind(self, kind: Kind) -> Self:
        return self[self.kind == kind]

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, which: NDArray[Any] | slice) -> Self:
        # NumPy copies records field by field, which takes several times as long as bytes do.
        return type(self)(self.records.view(f"V{RECORD.itemsize}")[which].view(RECORD))
