"""An image with its marks, cells or density, as a figure for a paper."""

import io
import math
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import cv2
import numpy as np
import shapely
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import StrMethodFormatter

from backend.viewing.contrast import contrast_of
from ml.errors import InputError
from ml.metrics.catalogue import BY_NAME
from ml.metrics.density import NEAREST_CELLS, density_map
from ml.metrics.image import measured_window
from ml.metrics.tessellation import Tessellation, tessellate
from ml.points import Kind, Points, leading_kind
from ml.reflectivity import GROUP_NAMES, measure_reflectivity
from ml.regions import Region
from ml.samples import Channels, shape_of

FORMATS = {".png": "png", ".svg": "svg", ".tif": "tiff", ".tiff": "tiff"}
_SAVING: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None}},
    "tiff": {"pil_kwargs": {"compression": "tiff_lzw"}},
}
_SIDE_IN, _DPI_RANGE, _MAX_PICTURE_PX = 6, (300, 1200), 8000
# Beyond this, an SVG's marks are a picture, since editors cannot open so many shapes.
_MAX_SHAPES = 30_000
_MARKERS = {"dot": "o", "diamond": "D", "square": "s", "ring": "o", "plus": "P", "cross": "X"}
# As in the editor.
_GROUP_COLOURS = ("#f0640f", "#f0e442", "#2b8fd6")
_SIDE_COLOURS = {"≤ 4": "#2166ac", "5": "#67a9cf", "6": "#f7f7f7", "7": "#f1a340", "≥ 8": "#c4510a"}


class Layer(StrEnum):
    MARKS = "marks"
    VORONOI = "voronoi"
    DENSITY = "density"
    REFLECTIVITY = "reflectivity"


@dataclass(frozen=True, eq=False)
class Pictured:
    """The first channel is the one that is shown."""

    channels: Channels
    points: Points
    region: Region
    kinds: Collection[Kind]
    um_per_px: float | None
    # What a reader must be told, such as that the marks are unchecked.
    caption: str = ""


def figure_bytes(image: Pictured, layers: Collection[Layer], suffix: str) -> bytes:
    height, width = shape = shape_of(image.channels)
    inches = _SIDE_IN / max(shape)
    figure = Figure(figsize=(width * inches, height * inches))
    axes = figure.add_axes((0, 0, 1, 1))
    _draw_pixels(axes, next(iter(image.channels.values())))
    window = measured_window(image.channels, image.points, image.region)
    points = image.points[np.asarray(shapely.intersects_xy(window, *image.points.xy.T))]
    cells = tessellate(points.of_kind(leading_kind(image.kinds)).xy, window)
    if Layer.DENSITY in layers:
        _draw_density(axes, cells, image.um_per_px)
    if Layer.VORONOI in layers:
        _draw_cells(axes, cells, is_filled=Layer.DENSITY not in layers)
    # In points, of which an inch has 72.
    mark_size = 0.33 * 72 * inches * math.sqrt(window.area / max(len(points), 50))
    if Layer.REFLECTIVITY in layers:
        _draw_groups(axes, image.channels, points.of_kind(Kind.CONE), mark_size)
    for kind in image.kinds if Layer.MARKS in layers else ():
        if kind is not Kind.CONE or Layer.REFLECTIVITY not in layers:
            _draw_marks(axes, points.of_kind(kind), kind, kind.traits.colour, mark_size, kind.title)
    if layers and not image.region.is_whole:
        _draw_edges(axes, window)
    _draw_scale_bar(axes, shape, image.um_per_px)
    axes.set(xlim=(-0.5, width - 0.5), ylim=(height - 0.5, -0.5))
    axes.set_axis_off()
    axes.annotate(
        image.caption, (0, 1), (0, 4), xycoords="axes fraction", textcoords="offset points", size=8
    )
    if axes.get_legend_handles_labels()[0]:
        legend = axes.legend(
            loc="upper left", bbox_to_anchor=(0, 0), ncols=4, frameon=False, fontsize=8
        )
        for handle in legend.legend_handles:
            handle.set_sizes([30])  # type: ignore[union-attr]
    return _saved(figure, FORMATS[suffix.lower()], dpi=float(np.clip(2 / inches, *_DPI_RANGE)))


def _draw_pixels(axes: Axes, pixels: Any) -> None:
    (height, width), contrast = pixels.shape, contrast_of(pixels)
    if (zoom := _MAX_PICTURE_PX / max(height, width)) < 1:
        pixels = cv2.resize(
            pixels.astype(np.float32), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
        )
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    axes.imshow(pixels, "gray", vmin=contrast.black, vmax=contrast.white, extent=extent)


def _draw_density(axes: Axes, cells: Tessellation, um_per_px: float | None) -> None:
    density, metric = density_map(cells), BY_NAME["bound_density"]
    if density is None:
        raise InputError(f"a density map needs {NEAREST_CELLS} bound cells, and there are fewer")
    values = density.per_px2 * (metric.value({metric.name: 1.0}, um_per_px) or 1)
    left, top = (origin - density.step_px / 2 for origin in density.origin_px)
    height, width = (count * density.step_px for count in values.shape)
    shown = axes.imshow(
        values, "viridis", alpha=0.7, extent=(left, left + width, top + height, top)
    )
    bar = _colour_bar(axes, shown, f"Density ({metric.unit(scaled=bool(um_per_px)).symbol})")
    bar.formatter = StrMethodFormatter("{x:,.0f}" if um_per_px else "{x:.3g}")


def _draw_cells(axes: Axes, cells: Tessellation, *, is_filled: bool) -> None:
    """The bound cells, which are those that are measured."""
    if not cells.bound.any():
        raise InputError("there are too few marks for any Voronoi cell to be closed")
    diagram = shapely.voronoi_polygons(shapely.multipoints(cells.xy), ordered=True)
    corners, owner = shapely.get_coordinates(
        shapely.get_parts(diagram)[cells.bound], return_index=True
    )
    polygons = PolyCollection(
        np.split(corners, np.flatnonzero(np.diff(owner)) + 1),
        edgecolors="black" if is_filled else "white",
        facecolors=None if is_filled else "none",
        linewidths=min(0.5, 20 / math.sqrt(len(cells.xy))),
        alpha=0.55,
        rasterized=len(cells.xy) > _MAX_SHAPES,
    )
    axes.add_collection(polygons)
    if is_filled:
        polygons.set_array(cells.sides[cells.bound].clip(4, 8))
        polygons.set_cmap(ListedColormap([*_SIDE_COLOURS.values()]))
        polygons.set_norm(BoundaryNorm(np.arange(3.5, 9), len(_SIDE_COLOURS)))
        _colour_bar(axes, polygons, "Sides").set_ticks(range(4, 9), labels=[*_SIDE_COLOURS])


def _draw_groups(axes: Axes, channels: Channels, cones: Points, size: float) -> None:
    found = measure_reflectivity(channels, cones.xy)
    if found is None:
        raise InputError("reflectivity needs a confocal image, and three cones or more")
    for index, (name, colour) in enumerate(zip(GROUP_NAMES, _GROUP_COLOURS, strict=True)):
        label = f"{name.capitalize()} group"
        _draw_marks(axes, cones[found.group_of == index], Kind.CONE, colour, size, label)


def _draw_marks(
    axes: Axes, points: Points, kind: Kind, colour: str, size: float, label: str
) -> None:
    axes.scatter(
        points.xy[:, 0],
        points.xy[:, 1],
        s=size**2,
        color=colour,
        marker=_MARKERS[kind.traits.shape],
        linewidths=0,
        label=label,
        rasterized=len(points) > _MAX_SHAPES,
    )


def _draw_edges(axes: Axes, window: Any) -> None:
    for ring in shapely.get_rings(shapely.get_parts(window)):
        axes.plot(*shapely.get_coordinates(ring).T, "--", color="white", linewidth=0.6)


def _draw_scale_bar(axes: Axes, shape: tuple[int, int], um_per_px: float | None) -> None:
    height, width = shape
    longest = width / 4 * (um_per_px or 1)
    decade = 10 ** math.floor(math.log10(longest))
    length = max(step * decade for step in (1, 2, 5) if step * decade <= longest)
    margin, outlined = 0.04 * min(shape), [withStroke(linewidth=5, foreground="black")]
    ends = width - margin - np.array([length / (um_per_px or 1), 0])
    axes.plot(
        ends,
        [height - margin] * 2,
        "w",
        linewidth=3,
        solid_capstyle="butt",
        path_effects=outlined,
        gid="scale-bar",
    )
    axes.annotate(
        f"{length:g} {'µm' if um_per_px else 'px'}",
        (ends.mean(), height - margin),
        (0, 6),
        textcoords="offset points",
        ha="center",
        color="white",
        bbox={"facecolor": "black", "edgecolor": "none", "alpha": 0.6, "pad": 1.5},
    )


def _colour_bar(axes: Axes, shown: ScalarMappable, label: str) -> Any:
    # The colours are translucent, so the bar has a ground as dark as the retina's.
    bar = axes.inset_axes((1.03, 0, 0.035, 1), facecolor="0.35")
    return axes.figure.colorbar(shown, bar, label=label)


def _saved(figure: Figure, kind: str, *, dpi: float) -> bytes:
    file = io.BytesIO()
    # Text stays text, so that a journal's typeface can be put in.
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(file, format=kind, dpi=dpi, bbox_inches="tight", **_SAVING.get(kind, {}))
    return file.getvalue()
