"""`<stem>_ungradable.geojson`: the areas of an image that cannot be graded, each with its cause."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from ml import limits
from ml.errors import InputError, decoding
from ml.formats.marks import UngradableAreas
from ml.formats.tables import excerpt, read_text
from ml.regions import Cause, Outline, Region, outlines_of

UNGRADABLE_SUFFIX = "_ungradable.geojson"
_CAUSES = {spelling: cause for cause in Cause for spelling in (cause.value, cause.label)}


def is_ungradable_file(name: str) -> bool:
    return name.lower().endswith(UNGRADABLE_SUFFIX)


def ungradable_geojson(region: Region) -> str:
    """Writes the region's ungradable outlines as Polygons, in Coneloop's own pixel coordinates."""
    features = [
        {
            "type": "Feature",
            "properties": {"cause": cause},
            "geometry": {"type": "Polygon", "coordinates": [[*outline, outline[0]]]},
        }
        for outline, cause in zip(region.ungradable, region.causes, strict=True)
        if len(outline) >= 3
    ]
    lines = ",\n".join(map(json.dumps, features))
    return f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n'


def read_ungradable(path: Path) -> UngradableAreas:
    """Reads the file's areas as outlines. An area whose cause is unknown is kept, without one."""
    outlines: list[Outline] = []
    causes: list[Cause | None] = []
    unknown: set[str] = set()
    with decoding(path.name, "GeoJSON"):
        for number, feature in enumerate(_features(path.name, json.loads(read_text(path))), 1):
            stated = str((feature.get("properties") or {}).get("cause") or "").strip()
            cause = _CAUSES.get(stated.lower())
            if stated and not cause:
                unknown.add(stated)
            where = f"{path.name}: feature {number}"
            for rings in _polygons(where, feature["geometry"]):
                pieces = outlines_of(_area(where, rings))
                outlines += pieces
                causes += [cause] * len(pieces)
    notes = tuple(
        f"{path.name}: the cause “{excerpt(each)}” is unknown, so its areas are given none."
        for each in sorted(unknown)[:3]
    )
    return UngradableAreas(path, Region((), tuple(outlines), tuple(causes)), notes)


def _features(file: str, document: Any) -> list[dict[str, Any]]:
    match document:
        case {"type": "FeatureCollection", "features": list(features)}:
            return features
        case list():  # as QuPath writes it
            return document
        case {"type": "Feature"}:
            return [document]
        case {"type": "Polygon" | "MultiPolygon" | "GeometryCollection"}:
            return [{"geometry": document}]
    raise InputError(f"{file}: is not a GeoJSON FeatureCollection of polygons")


def _polygons(where: str, geometry: Any) -> Iterator[list[Any]]:
    """Each polygon's rings: its outside first, and then its holes."""
    match geometry:
        case {"type": "Polygon", "coordinates": rings}:
            yield rings
        case {"type": "MultiPolygon", "coordinates": polygons}:
            yield from polygons
        case {"type": "GeometryCollection", "geometries": parts}:
            for part in parts:
                yield from _polygons(where, part)
        case _:
            raise InputError(f"{where}: is not a Polygon or a MultiPolygon")


def _area(where: str, rings: list[Any]) -> BaseGeometry:
    arrays = [np.array([corner[:2] for corner in ring], float) for ring in rings]
    if not arrays or any(len(ring) < 3 for ring in arrays):
        raise InputError(f"{where}: has an outline of fewer than three corners")
    if sum(map(len, arrays)) > limits.OUTLINE_CORNERS:
        raise InputError(f"{where}: has more than the limit of {limits.OUTLINE_CORNERS:,} corners")
    if not all((np.abs(ring) <= limits.COORDINATE_PX).all() for ring in arrays):
        raise InputError(f"{where}: has a corner that is not a position in pixels")
    polygon = shapely.Polygon(arrays[0], arrays[1:])
    if polygon.is_valid:
        return polygon
    return shapely.make_valid(polygon, method="structure", keep_collapsed=False)
