"""The largest montage and the longest track, under caps on memory and time. It needs Linux.

python -m benchmarks.limits
"""

import resource
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from backend.cli.track import command as track
from benchmarks import montage
from benchmarks.markdown import print_table
from benchmarks.montage_truth import judged, marked_tiles
from benchmarks.speed.inputs import write_crops
from ml.limits import GB, MONTAGE_TILES, TRACK_IMAGES
from ml.montage.placing import place

CAPS = {resource.RLIMIT_DATA: 4 * GB, resource.RLIMIT_CPU: 900}


def largest_montage() -> list[str]:
    visit = montage.visit_of(67, 96, 127)
    marked = marked_tiles(visit, pixels=False)
    visit, tiles = montage.shuffled(
        visit, [replace(one, read=partial(montage.read, one.name)) for one in marked]
    )
    assert len(tiles) == MONTAGE_TILES
    layout, spent = montage.afresh(partial(place, tiles))
    verdict = judged(visit, layout)
    result = f"{verdict.placed:.1%} placed, {verdict.wrong_joins} wrong joins"
    return [f"{len(tiles):,} tiles", result, *montage.cost(spent)]


def follow(images: Path, out: Path) -> None:
    track.main([str(images), "--points", str(images), "--out", str(out)], standalone_mode=False)


def longest_track() -> list[str]:
    with TemporaryDirectory() as folder:
        images = write_crops(Path(folder, "images"), TRACK_IMAGES, of_one_place=True)
        _, spent = montage.afresh(partial(follow, images, Path(folder, "out")))
        aligned = Path(folder, "out", "images.csv").read_text(encoding="utf-8").count(",yes")
    return [f"{TRACK_IMAGES} images", f"{aligned} aligned", *montage.cost(spent)]


if __name__ == "__main__":
    from benchmarks import limits  # Under this name, other processes can find its functions.

    for what, cap in CAPS.items():
        resource.setrlimit(what, (cap, cap))
    montage.afresh(int)  # The others' parent starts now, while this process is still small.
    rows = (part() for part in (limits.longest_track, limits.largest_montage))
    print_table(["At the limit", "Result", "Wall", "CPU", "Memory"], rows)
