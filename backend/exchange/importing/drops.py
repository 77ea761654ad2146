"""Which of the files of several drops still count: a mended file replaces the one before it."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from backend.exchange.importing.dropped import DroppedFile
from backend.exchange.importing.inspection import pages_of
from ml.errors import InputError
from ml.folders import is_image
from ml.names import name_key


def less_replaced(files: Sequence[DroppedFile], inspections: dict[str, Any]) -> list[DroppedFile]:
    """The files less those that a later drop replaced.

    An image with an earlier one's name and other pixels replaces nothing. It starts a new
    generation: its drop, and the later ones, replace none of the files before it.
    """
    kept: defaultdict[str, list[DroppedFile]] = defaultdict(list)
    generation = 0
    for _, group in groupby(sorted(files, key=lambda file: file.drop), lambda file: file.drop):
        drop = list(group)
        adds_images = any(is_image(f.name) and not kept[name_key(f.base_name)] for f in drop)
        earlier = {f: _namesake(f, kept[name_key(f.base_name)], adds_images) for f in drop}
        others = {f for f, old in earlier.items() if old and _are_two_images(old, f, inspections)}
        generation += bool(others)
        superseded = set()
        for file, old in earlier.items():
            namesakes = kept[name_key(file.base_name)]
            is_mended = (
                old and file not in others and (is_image(old.name) or old.generation == generation)
            )
            if not old or not is_mended or old not in namesakes:
                namesakes.append(replace(file, generation=generation))
                continue
            # It takes the old one's place, whose folders may say whose it is.
            namesakes[namesakes.index(old)] = replace(
                file, name=old.name, generation=old.generation
            )
            if old.archive and old.archive == file.archive and not others:
                superseded.add((old.archive, old.drop))
        # What a zip that is dropped again no longer holds is gone too.
        for namesakes in kept.values() if superseded else ():
            namesakes[:] = [f for f in namesakes if (f.archive, f.drop) not in superseded]
    return sorted((f for each in kept.values() for f in each), key=lambda f: (f.name, f.drop))


def _namesake(
    file: DroppedFile, earlier: Sequence[DroppedFile], adds_images: bool
) -> DroppedFile | None:
    """The latest file of the same path, or the only one that is this one with more folders."""
    if same := [each for each in earlier if each.name == file.name]:
        return same[-1]
    deeper = [each for each in earlier if _unzipped(each).endswith(_unzipped(file))]
    return deeper[0] if len(deeper) == 1 and (is_image(file.name) or not adds_images) else None


def _unzipped(file: DroppedFile) -> str:
    """Its path, were its zip a folder."""
    return name_key(f"/{file.name}").replace(".zip/", "/")


def _are_two_images(old: DroppedFile, new: DroppedFile, inspections: dict[str, Any]) -> bool:
    if not is_image(new.name):
        return False
    try:
        before = [page.pixels_sha256 for page in pages_of(old, inspections)]
    except InputError:
        return False
    try:
        return before != [page.pixels_sha256 for page in pages_of(new, inspections)]
    except InputError:
        return True
