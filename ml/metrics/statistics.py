"""The statistics of a paper: means, differences, z-scores and repeatability.

Means, differences and z-scores take one value for each subject, since one person's eyes, visits
and windows are not independent.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev, variance

import numpy as np
import scipy  # which loads its `stats`, slow to import, on first use

# Two values say next to nothing of a spread.
MIN_SUBJECTS = 3
RESAMPLES = 2000
_UPPER = 0.975
# Bland and Altman's 2.77: 95% of the differences between two repeats are within so many SDs.
REPEATABILITY_IN_SD = 1.96 * math.sqrt(2)


@dataclass(frozen=True)
class Mean:
    subjects: int
    mean: float
    sd: float | None
    low: float | None  # the 95% interval
    high: float | None


@dataclass(frozen=True)
class Difference:
    difference: float
    low: float | None
    high: float | None
    p: float | None  # of Welch's t test, two-sided


@dataclass(frozen=True)
class ZScore:
    z: float
    # 95% of new controls would have a z within this of 0. It nears 1.96 as the controls grow many.
    limit: float
    p: float  # two-sided


@dataclass(frozen=True)
class Repeatability:
    places: int
    measurements: int
    mean: float
    within_sd: float
    coefficient: float
    # The last two, with each measurement taken as a share of its place's mean.
    within_percent: float
    coefficient_percent: float
    icc: float | None


def group_mean(values: Sequence[float]) -> Mean:
    """The mean of one value a subject, with a 95% interval from resampling the subjects."""
    low, high = _interval([values], len(values) - 1) if len(values) >= MIN_SUBJECTS else (None,) * 2
    return Mean(len(values), fmean(values), stdev(values) if values[1:] else None, low, high)


def difference(values: Sequence[float], controls: Sequence[float]) -> Difference:
    """The mean of one group less that of another, with the subjects of each resampled."""
    apart = fmean(values) - fmean(controls)
    if min(len(values), len(controls)) < MIN_SUBJECTS or not (stdev(values) or stdev(controls)):
        return Difference(apart, None, None, None)
    groups = values, controls
    errors = [variance(group) / len(group) for group in groups]
    # Welch and Satterthwaite's degrees of freedom.
    freedom = sum(errors) ** 2 / sum(
        error**2 / (len(group) - 1) for error, group in zip(errors, groups, strict=True)
    )
    p = 2 * scipy.stats.t.sf(abs(apart) / math.sqrt(sum(errors)), freedom)
    return Difference(apart, *_interval([values, [-one for one in controls]], freedom), float(p))


def z_score(value: float, controls: Sequence[float]) -> ZScore | None:
    """How many of the controls' SDs a value lies above their mean. None with too few of them.

    The limit and p allow for the controls' mean and SD being estimates (Crawford and Howell 1998).
    """
    if len(controls) < MIN_SUBJECTS or not (spread := stdev(controls)):
        return None
    z, freedom = (value - fmean(controls)) / spread, len(controls) - 1
    widening = math.sqrt(1 + 1 / len(controls))
    limit, p = (
        scipy.stats.t.ppf(_UPPER, freedom) * widening,
        2 * scipy.stats.t.sf(abs(z) / widening, freedom),
    )
    return ZScore(z, float(limit), float(p))


def repeatability(repeats: Iterable[Sequence[float]]) -> Repeatability | None:
    """From a one-way analysis of variance (Bland and Altman 1996). None if nothing was repeated.

    Each of `repeats` holds positive measurements of the very same cells, and their numbers may
    differ. The ICC is Shrout and Fleiss's ICC(1,1), and needs two places.
    """
    places = [np.array(one, float) for one in repeats if len(one) > 1]
    if not places:
        return None
    counts = np.array([len(one) for one in places])
    means = np.array([one.mean() for one in places])
    variances = np.array([one.var(ddof=1) for one in places])
    within = float(np.average(variances, weights=counts - 1))
    percent = 100 * math.sqrt(np.average(variances / means**2, weights=counts - 1))
    mean, icc = float(np.average(means, weights=counts)), None
    if len(places) > 1:
        between = counts @ (means - mean) ** 2 / (len(places) - 1)
        usual_count = (counts.sum() - counts @ counts / counts.sum()) / (len(places) - 1)
        total = between + (usual_count - 1) * within
        icc = float((between - within) / total) if total else None
    return Repeatability(
        places=len(places),
        measurements=int(counts.sum()),
        mean=mean,
        within_sd=math.sqrt(within),
        coefficient=REPEATABILITY_IN_SD * math.sqrt(within),
        within_percent=percent,
        coefficient_percent=REPEATABILITY_IN_SD * percent,
        icc=icc,
    )


def _interval(groups: Sequence[Sequence[float]], freedom: float) -> tuple[float, float]:
    """The 95% interval of the sum of the groups' means.

    The percentiles of resampled means lie too close for a small group, since they take its spread
    as known. So they are moved out by as much as Student's interval is wider than the normal one.
    """
    rng = np.random.default_rng(0)
    # Sorted, so that the subjects' order does not change the interval.
    resampled = sum(rng.choice(sorted(one), (RESAMPLES, len(one))).mean(axis=1) for one in groups)
    centre = sum(map(fmean, groups))
    unbiased, resampling = (
        math.sqrt(sum(np.var(one, ddof=ddof) / len(one) for one in groups)) for ddof in (1, 0)
    )
    if not resampling:
        return centre, centre
    widening = (
        scipy.stats.t.ppf(_UPPER, freedom) * unbiased / (scipy.stats.norm.ppf(_UPPER) * resampling)
    )
    low, high = centre + widening * (np.quantile(resampled, [1 - _UPPER, _UPPER]) - centre)
    return float(low), float(high)
