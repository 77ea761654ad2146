"""From a detector's candidates and the pixels to outlines, each with its cause."""

import cv2
import numpy as np
import shapely
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from ml.detection.areas.evidence import evidence, spacing_px_of
from ml.detection.areas.network import CLASS_OF, GRADABLE, LOST, AreaNetworks, risk_of
from ml.detection.intensity import Plane, blurred
from ml.detection.interface import Detection
from ml.detection.peaks import values_at
from ml.detection.tiling import Tile, Window, origin, tiles
from ml.points import Kind, Points
from ml.regions import Cause, Region, area_of, outlines_of
from ml.samples import Channels, shape_of

_TILE_PX, _MARGIN_PX = 1020, 150
# Outlines are traced on a map with a node for this many px, and stray from it by at most one.
_STEP_PX = 3
# In cones. A smaller area is not worth an outline, nor a smaller island a measurement.
_SMALLEST_AREA, _SMALLEST_VESSEL, _SMALLEST_ISLAND = 10, 25, 25
_SMOOTHING_IN_SPACINGS = 0.6
# An area reaches as far as it is likelier than not, but must have a core that is this sure.
_SURE_RISK = 0.85
# A vessel needs less, since its shape must bear it out. A disc is 0.8 of its width long.
_SHADOW_RISK, _MIN_LENGTH_IN_WIDTHS, _WIDEST_BULGE = 0.4, 1.7, 1.5
# Vessels do not end, so a shadow with both its ends in view must be far longer.
_MIN_LENGTH_IN_WIDTHS_IF_WHOLE = 5
_RIM_IN_SPACINGS, _RIM_CONES, _MOSTLY = 6, 40, 0.7
# Contrast is local, so a lesion's noise and rods make weak peaks. A cone that survives makes more.
# Rods that survive can score as high, but lie closer together than the cones around the lesion.
_SURVIVOR_SCORE, _SURVIVOR_ROOM_IN_SPACINGS = 0.5, 0.75


def with_areas(found: Detection, networks: AreaNetworks, channels: Channels) -> Detection:
    """The detection, less what none of its channels can grade, and less its guesses in lesions."""
    shape = shape_of(channels)
    classes = _judged(
        networks, channels, Points.joined([found.points, found.near_misses]).of_kind(Kind.CONE)
    )
    if not classes.any():
        return found

    frame = shapely.box(-0.5, -0.5, shape[1] - 0.5, shape[0] - 0.5)
    points, near = (_without_guesses(some, classes) for some in (found.points, found.near_misses))
    return Detection(points, near).leaving_out(_outlined(classes * (classes != LOST), frame), shape)


def _without_guesses(points: Points, classes: NDArray[np.uint8]) -> Points:
    is_cone, at = points.kind == Kind.CONE, values_at(classes, (points.xy + 0.5) / _STEP_PX - 0.5)
    in_lesion, sound_xy = is_cone & (at == LOST), points.xy[is_cone & (at == GRADABLE)]
    is_guess = in_lesion & (points.score < _SURVIVOR_SCORE)
    if in_lesion.sum() > 1 and len(sound_xy) > _RIM_CONES:
        xy, sound = points.xy[in_lesion], KDTree(sound_xy)
        rim = sound_xy[sound.query(xy, k=_RIM_CONES)[1]]
        spacing_px = np.median(sound.query(rim, k=2)[0][..., 1], axis=1)
        room_px = KDTree(xy).query(xy, k=2)[0][:, 1]
        is_guess[in_lesion] |= room_px < _SURVIVOR_ROOM_IN_SPACINGS * spacing_px
    return Points.joined([points[~is_guess]])


def _judged(networks: AreaNetworks, channels: Channels, candidates: Points) -> NDArray[np.uint8]:
    """The class at each node of the image."""
    shape = shape_of(channels)
    classes = np.zeros([-(-side // _STEP_PX) for side in shape], np.uint8)
    for tile in tiles(shape, _TILE_PX, multiple_of=_STEP_PX):
        window = tile.window(_MARGIN_PX, shape)
        near = within(candidates, window)
        spacing_px = spacing_px_of(near)
        read = [
            (measures := evidence(channels[one][window], near, spacing_px), net.chances(measures))
            for one, net in networks.each().items()
        ]
        if read and (found := _classes(read, window)) is not None:
            top, left = ((tile.top, tile.left) - origin(window)[::-1].astype(int)) // _STEP_PX
            core = classes[
                _nodes(slice(tile.top, tile.bottom)), _nodes(slice(tile.left, tile.right))
            ]
            core[:] = found[top : top + core.shape[0], left : left + core.shape[1]]
    return classes


def within(points: Points, window: Window) -> Points:
    """Those in the window, in its own coordinates."""
    rows, columns = window
    inside = points[Tile(rows.start, rows.stop, columns.start, columns.stop).holds(points.xy)]
    inside.xy[:] -= origin(window)
    return inside


def _nodes(span: slice) -> slice:
    return slice(span.start // _STEP_PX, -(-span.stop // _STEP_PX))


def _classes(read: list[tuple[Plane, Plane]], window: Window) -> NDArray[np.uint8] | None:
    """The class at each node of the window, from each channel's evidence and chances."""
    imaged = np.max([measures[0] for measures, _ in read], axis=0)
    chances = np.stack([one for _, one in read])
    risks = np.array([np.where(one[0] > 0, risk_of(its), 1) for one, its in read])
    if (chances[:, GRADABLE].min(axis=0)[imaged > 0] > 1 - _SHADOW_RISK).all():
        return None
    # Each cell is judged in the channel that shows it best.
    chances = np.take_along_axis(chances, risks.argmin(axis=0)[None, None], axis=0)[0]
    size = [_nodes(span).stop - _nodes(span).start for span in window[::-1]]
    nodes_per_cone = float(np.prod(size) / imaged.size)
    weight = blurred(imaged, _SMOOTHING_IN_SPACINGS) + 0.01

    def spread(plane: Plane) -> Plane:
        """On the nodes, and a little way into the padding, so that no sliver is left beside it."""
        return np.asarray(
            cv2.resize(blurred(plane * imaged, _SMOOTHING_IN_SPACINGS) / weight, size)
        )

    vessel = CLASS_OF[Cause.VESSEL]
    is_blank, in_vessel, lost = (
        cv2.resize(imaged, size) < 0.5,
        spread(chances[vessel]),
        spread(chances[LOST]),
    )
    # A wide vessel's core is as dark as a lesion, so the shape of the two together decides.
    shadow = in_vessel + lost > _SHADOW_RISK
    is_vessel = _bands(shadow, in_vessel > lost, is_blank, nodes_per_cone)
    risk = spread((risk_of(chances) - chances[vessel]) / (1 - chances[vessel] + 1e-6))
    is_out = _kept(risk > 0.5, risk > _SURE_RISK, _SMALLEST_AREA * nodes_per_cone)
    is_vessel &= ~_mostly(is_vessel, is_out)
    is_left = ~is_out & ~is_vessel & ~is_blank
    if is_out.any():
        # Lost cones are known by the sound ones around them, which an island in a flaw lacks.
        is_sound = spread(chances[GRADABLE]) > 0.5
        islands = is_left & ~_kept(is_left, is_sound, _SMALLEST_ISLAND * nodes_per_cone)
        is_out |= islands & (islands.sum() < is_out.sum())
    others = [index for index in CLASS_OF.values() if index != vessel]
    parts = _parts(is_out & ~is_vessel)
    votes = [np.bincount(parts.ravel(), spread(chances[index]).ravel()) for index in others]
    causes = np.take(others, np.argmax(votes, axis=0))[parts]
    classes = np.where(parts > 0, causes, LOST * (lost > 0.5))
    classes[is_vessel] = vessel
    # A dark band along the padding is where few frames overlap.
    inside = cv2.distanceTransform((~is_blank).view(np.uint8), cv2.DIST_L2, 3)
    is_rim = inside < _RIM_IN_SPACINGS * np.sqrt(nodes_per_cone)
    classes[_mostly(is_vessel, is_rim)] = CLASS_OF[Cause.BORDER]
    return classes.astype(np.uint8)


def _parts(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    return cv2.connectedComponents(mask.view(np.uint8), connectivity=4)[1].astype(np.intp)


def _kept(mask: NDArray[np.bool_], cores: NDArray[np.bool_], nodes: float) -> NDArray[np.bool_]:
    """The parts of the mask that hold this many nodes of the cores."""
    parts = _parts(mask)
    return mask & (np.bincount(parts.ravel(), cores.ravel()) >= nodes)[parts]


def _mostly(mask: NDArray[np.bool_], other: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The parts of the mask that lie mostly in the other."""
    parts = _parts(mask)
    return mask & (np.bincount(parts.ravel(), other.ravel() - _MOSTLY) > 0)[parts]


def _bands(
    shadow: NDArray[np.bool_],
    likelier: NDArray[np.bool_],
    is_blank: NDArray[np.bool_],
    nodes_per_cone: float,
) -> NDArray[np.bool_]:
    """The long and thin shadows that are in good part `likelier` a vessel than lost cones."""
    parts, bands = _parts(shadow), np.zeros_like(shadow)
    depth = cv2.distanceTransform(np.pad(shadow, 1).view(np.uint8), cv2.DIST_L2, 5)[1:-1, 1:-1]
    is_ridge = depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8)) - 0.5
    cone = np.sqrt(nodes_per_cone)
    at_edge = cv2.distanceTransform(np.pad(~is_blank, 1).view(np.uint8), cv2.DIST_L2, 3) < 2 * cone
    for index, box in enumerate(ndimage.find_objects(parts), start=1):
        part = parts[box] == index
        widest = _WIDEST_BULGE * np.percentile(depth[box][part & is_ridge[box]], 50) + cone
        # A lesion that a vessel runs into is a bulge in it.
        bulges = _mostly(part & (depth[box] > widest), ~likelier[box])
        if bulges.any():
            part &= cv2.distanceTransform((~bulges).view(np.uint8), cv2.DIST_L2, 5) > widest + cone
        width = 2 * depth[box][part].max(initial=0)
        runs_on = at_edge[1:-1, 1:-1][box][part].any()
        length = width * (_MIN_LENGTH_IN_WIDTHS if runs_on else _MIN_LENGTH_IN_WIDTHS_IF_WHOLE)
        smallest = max(length * width, _SMALLEST_VESSEL * nodes_per_cone)
        if part.sum() >= smallest:
            bands[box] |= part & ~_mostly(part, ~likelier[box])
    return bands


def _outlined(classes: NDArray[np.uint8], frame: shapely.Polygon) -> Region:
    if not classes.any():
        return Region()
    region, is_out = Region(), np.pad(classes > 0, 2, "edge")
    for cause, index in CLASS_OF.items():
        if (mask := np.pad(classes == index, 2, "edge")).any():
            # Neighbouring causes overlap, and all run past the frame, so that none leaves a gap.
            grown = (cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & is_out
            area = shapely.transform(area_of(grown, 1.0), lambda xy: (xy - 1.5) * _STEP_PX - 0.5)
            outlines = tuple(outlines_of(shapely.set_precision(area & frame, 0.1)))
            region = region.less(Region(ungradable=outlines, causes=(cause,) * len(outlines)))
    return region
