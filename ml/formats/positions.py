"""Where tiles were meant to lie, from AOAutomontaging's position sheets and Canon's names."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Hint:
    """A tile's nominal place, in steps of no set length: x to the right and y up."""

    x: float
    y: float
    field: float | None = None  # of view, in any one unit
