"""Places tiles that may be of several subjects, eyes or visits, and joins none across them."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ml.formats.whereabouts import Whereabouts, tags_of
from ml.montage.layout import Layout
from ml.montage.placing import place, resolve
from ml.montage.tiles import Tile
from ml.names import parse_name

_SORTS = ("subject", "eye", "date", "year", "visit")
_MAY_BE_A_VIDEO = re.compile(r"v?\d+")


def visits_of(files: Mapping[str, Whereabouts]) -> dict[str, str]:
    """Whose each image is, by its name and folders. One that does not say is as most are."""
    said = {}
    for name, where in files.items():
        named = parse_name(name)
        own = {"subject": named.subject, "eye": named.eye, "date": named.visit}
        words = [tag for tag in tags_of(name) if not _MAY_BE_A_VIDEO.fullmatch(tag.value)]
        said[name] = dict(where.tags() + words) | {k: str(v) for k, v in own.items() if v}
    usual = {
        sort: value
        for sort in _SORTS
        for value, _ in Counter(each[sort] for each in said.values() if sort in each).most_common(1)
    }
    return {
        name: " ".join(each.get(sort, value) for sort, value in usual.items())
        for name, each in said.items()
    }


def place_apart(
    tiles: Sequence[Tile], visits: Mapping[str, str], on_progress: Callable[[float], object]
) -> Layout:
    """`visits` is by the tiles' names. Only the largest visit's pieces get nominal places."""
    groups = defaultdict(list)
    for tile in tiles:
        groups[visits[tile.name]].append(tile)
    layouts = [place(group, on_progress=on_progress) for group in groups.values()]
    if len(layouts) == 1:
        return layouts[0]
    main = visits[max((one.pieces[0].tiles for one in layouts), key=len)[0]]
    hinted = [tile if visits[tile.name] == main else replace(tile, hint=None) for tile in tiles]
    return resolve(hinted, Layout({}, (), tuple(join for one in layouts for join in one.joins)))
