"""Every metric's name and unit. The command line, the API, the CSV and the report all read this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from ml.points import Kind

# Metrics by name, in pixels. None is "not defined".
Measured = Mapping[str, float | None]


@dataclass(frozen=True)
class Unit:
    suffix: str
    symbol: str


@dataclass(frozen=True)
class Dimension:
    in_pixels: Unit
    physical: Unit
    power: int = 0  # of length
    factor: float = 1.0  # from µm to the physical unit


def _plain(suffix: str = "", symbol: str = "") -> Dimension:
    return Dimension(Unit(suffix, symbol), Unit(suffix, symbol))


NUMBER = _plain()
PERCENT = _plain("_percent", "%")
PIXEL = _plain("_px", "px")
LENGTH = Dimension(Unit("_px", "px"), Unit("_um", "µm"), 1)
AREA = Dimension(Unit("_px2", "px²"), Unit("_um2", "µm²"), 2)
DENSITY = Dimension(Unit("_per_px2", "per px²"), Unit("_per_mm2", "per mm²"), -2, 1e6)


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    dimension: Dimension

    def unit(self, *, scaled: bool) -> Unit:
        return self.dimension.physical if scaled else self.dimension.in_pixels

    def key(self, *, scaled: bool) -> str:
        return self.name + self.unit(scaled=scaled).suffix

    def value(self, measured: Measured, um_per_px: float | None) -> float | None:
        """In physical units if there is a scale, and else in pixels."""
        value = measured.get(self.name)
        if value is None or um_per_px is None or not self.dimension.power:
            return value
        return value * um_per_px**self.dimension.power * self.dimension.factor


MOSAIC_METRICS = (
    Metric("cells", "Cells", NUMBER),
    Metric("bound_cells", "Bound cells", NUMBER),
    Metric("window_area", "Area measured", AREA),
    Metric("bound_density", "Bound density", DENSITY),
    Metric("unbound_density", "Unbound density", DENSITY),
    Metric("cell_area", "Voronoi cell area", AREA),
    Metric("nearest_distance", "Nearest-neighbour distance", LENGTH),
    Metric("intercell_distance", "Inter-cell distance", LENGTH),
    Metric("furthest_distance", "Furthest-neighbour distance", LENGTH),
    Metric("unbound_nearest_distance", "Nearest-neighbour distance, unbound", LENGTH),
    Metric("unbound_intercell_distance", "Inter-cell distance, unbound", LENGTH),
    Metric("unbound_furthest_distance", "Furthest-neighbour distance, unbound", LENGTH),
    Metric("six_sided", "Six-sided cells", PERCENT),
    Metric("area_regularity", "Regularity of area", NUMBER),
    Metric("sides_regularity", "Regularity of side count", NUMBER),
    Metric("intercell_regularity", "Regularity of inter-cell distance", NUMBER),
    Metric("nearest_regularity", "Regularity of nearest distance", NUMBER),
)
_OF_ANY_KIND = (
    *MOSAIC_METRICS,
    Metric("ungradable", "Area left out as ungradable", PERCENT),
    Metric("yellott_spacing", "Spacing from Yellott's ring", LENGTH),
)
IMAGE_METRICS = (
    *_OF_ANY_KIND,
    Metric("peak_density", "Peak density", DENSITY),
    Metric("peak_x", "Peak density, x", PIXEL),
    Metric("peak_y", "Peak density, y", PIXEL),
    Metric("centroid_density", "Density at the density centroid", DENSITY),
    Metric("centroid_x", "Density centroid, x", PIXEL),
    Metric("centroid_y", "Density centroid, y", PIXEL),
)
BY_NAME = {metric.name: metric for metric in IMAGE_METRICS}


def metrics_of(kinds: Iterable[Kind]) -> tuple[Metric, ...]:
    """Those that are worth showing for an image with these kinds of cell."""
    return IMAGE_METRICS if any(kind.traits.has_peak for kind in kinds) else _OF_ANY_KIND


def with_units(
    measured: Measured, um_per_px: float | None, metrics: tuple[Metric, ...] = IMAGE_METRICS
) -> dict[str, float | None]:
    """Keyed by name and unit, physical first. Without a scale the physical values are None."""
    physical = {
        metric.key(scaled=True): metric.value(measured, um_per_px) if um_per_px else None
        for metric in metrics
    }
    return physical | {metric.key(scaled=False): measured.get(metric.name) for metric in metrics}


def written(value: float | None) -> str:
    """For people to read: about four significant figures, and never an exponent for a density."""
    if value is None:
        return "not defined"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
