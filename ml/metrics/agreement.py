"""Bland and Altman's comparison of two ways of measuring the same things."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import mean, stdev


@dataclass(frozen=True)
class Agreement:
    bias: float
    lower: float  # the 95% limits of agreement
    upper: float


def limits_of_agreement(differences: Sequence[float]) -> Agreement | None:
    if len(differences) < 2:
        return None
    bias, spread = mean(differences), 1.96 * stdev(differences)
    return Agreement(bias, bias - spread, bias + spread)
