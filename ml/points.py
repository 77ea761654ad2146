"""Photoreceptor centres: (x, y) in pixels, with (0, 0) the centre of the top-left pixel."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Kind(IntEnum):
    CONE = 0
    ROD = 1

    @property
    def label(self) -> str:
        """The spelling used in files, the database and the API."""
        return self.name.lower()


class Source(IntEnum):
    IMPORTED = 0
    CLASSICAL = 1
    MODEL = 2
    PERSON = 3


# A stored format: changing it needs a migration. Ids stay below 2**53, so that browsers hold them.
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
        """Each attribute is one value for all, or one per point. Ids default to 1, 2, 3..."""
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
        return type(self)(self.records[which])
