"""Where a montage's tiles lie, and the joins that say so. `Layout.to_json` is a stored format.

A tile's pixels map to its piece's by a `Placement`. A piece's map to the whole montage's by adding
the piece's `x` and `y`, which are only nominal for every piece but the first.
"""

import cmath
import math
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Any, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike
from pydantic import TypeAdapter
from shapely.geometry.base import BaseGeometry

from ml.alignment.seeds import Floats
from ml.regions import Shape


@dataclass(frozen=True)
class Placement:
    """A tile's centre lies at x, y in its piece's pixels. It is turned and scaled about that."""

    piece: int
    shape: Shape  # the tile's
    x: float
    y: float
    rotation_deg: float = 0.0  # clockwise, as an image is shown
    scale: float = 1.0  # the piece's pixels for one of the tile's

    @property
    def matrix(self) -> Floats:
        """2 x 3: takes a tile's (x, y, 1) to its piece's (x, y)."""
        turn = cmath.rect(self.scale, math.radians(self.rotation_deg))
        start = complex(self.x, self.y) - turn * complex(self.shape[1] - 1, self.shape[0] - 1) / 2
        return np.array([[turn.real, -turn.imag, start.real], [turn.imag, turn.real, start.imag]])

    def to_piece(self, xy: ArrayLike) -> Floats:
        """Maps one (x, y), or rows of them, from the tile's pixels."""
        matrix = self.matrix
        return np.asarray(xy, np.float64) @ matrix[:, :2].T + matrix[:, 2]

    def to_tile(self, xy: ArrayLike) -> Floats:
        matrix = self.matrix
        return (np.asarray(xy, np.float64) - matrix[:, 2]) @ matrix[:, :2] / self.scale**2

    def area_in_piece(self, area: BaseGeometry) -> BaseGeometry:
        return shapely.transform(area, self.to_piece)

    @property
    def corners(self) -> Floats:
        """The tile's outline in its piece, clockwise from its top left."""
        height, width = self.shape
        return self.to_piece(np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5)


class Cue(StrEnum):
    CONES = "cones"
    CORRELATION = "correlation"


@dataclass(frozen=True)
class Join:
    """Two tiles that show the same retina."""

    first: str
    second: str
    cue: Cue
    confidence: float  # from 0.5, the least that is accepted, to 1
    matches: int  # how many cones, or patches of pixels, were found in both
    # A few places across the overlap: x and y in the first tile, then in the second.
    anchors: tuple[tuple[float, float, float, float], ...]
    # How far apart the layout leaves the anchors, in the piece's pixels. Eye motion bends tiles.
    misfit_px: float = 0.0

    @property
    def pair(self) -> frozenset[str]:
        return frozenset((self.first, self.second))


class Basis(StrEnum):
    """What a piece's place in the whole montage rests on."""

    MAIN = "main"  # it is the first piece, and the others are placed against it
    NOMINAL = "nominal"  # its tiles' hints
    BY_HAND = "by-hand"
    UNKNOWN = "unknown"  # nothing: it is set aside, below the others


@dataclass(frozen=True)
class Piece:
    number: int  # from 1, by falling number of tiles; placing again may change it
    tiles: tuple[str, ...]
    shape: Shape
    x: float  # of its top-left pixel, in the first piece's pixels
    y: float
    basis: Basis


@dataclass(frozen=True)
class Layout:
    placements: dict[str, Placement]  # by the tile's name
    pieces: tuple[Piece, ...]
    joins: tuple[Join, ...] = ()

    def piece(self, number: int) -> Piece:
        return {piece.number: piece for piece in self.pieces}[number]

    def to_montage(self, tile: str, xy: ArrayLike) -> Floats:
        """Maps a tile's pixels to the whole montage's, which are the first piece's."""
        placement = self.placements[tile]
        piece = self.piece(placement.piece)
        return placement.to_piece(xy) + np.array([piece.x, piece.y])

    def moved(self, number: int, x: float, y: float) -> Self:
        """With a loose piece's top-left pixel put there by hand."""
        pieces = (
            replace(piece, x=x, y=y, basis=Basis.BY_HAND)
            if piece.number == number and piece.basis is not Basis.MAIN
            else piece
            for piece in self.pieces
        )
        return replace(self, pieces=tuple(pieces))

    def to_json(self) -> dict[str, Any]:
        return _adapter().dump_python(self, mode="json")

    @staticmethod
    def from_json(data: dict[str, Any]) -> "Layout":
        """`joins` may be left out, where only the placements are needed."""
        return _adapter().validate_python(data)


@cache
def _adapter() -> TypeAdapter[Layout]:
    return TypeAdapter(Layout)
