"""Recognising images that the project already has, so that importing twice doubles nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.db.models import Max

from backend.accounts.models import Project
from backend.exchange.facts import facts_of
from backend.exchange.importing.dropped import Remarks
from backend.exchange.importing.images import new_entry
from backend.exchange.importing.inspection import Page, pixels_checksum
from backend.exchange.importing.planned_images import PlannedImage
from backend.imaging.models import Channel, Image, undo_limit
from backend.imaging.pixels import load_channel
from ml.acquisitions import check_same_size
from ml.formats.matching import is_same_acquisition
from ml.names import acquisition_key, image_stem, parse_name
from ml.samples import SIMULTANEOUS, Modality


def newest_channel(project: Project | None) -> int | None:
    """The id of the project's last channel, which shows whether an import has come in between."""
    channels = Channel.objects.filter(image__project=project)
    return channels.aggregate(newest=Max("pk"))["newest"] if project else None


class KnownImages:
    def __init__(self, project: Project | None) -> None:
        stored = Image.with_deleted.filter(project=project) if project else Image.objects.none()
        stored = stored.exclude(deleted_at__lte=undo_limit())  # They only wait for the purge.
        stored = stored.select_related("batch__subject", "position_hint")
        self.images = list(stored.prefetch_related("channels"))
        self._by_checksum: dict[tuple[str, int], Image] = {}
        self._by_name: defaultdict[str, list[Image]] = defaultdict(list)
        for image in self.images:
            # A window has its tile's files, and is known by its name and pixels.
            for channel in () if image.cut else image.channels.all():
                self._by_checksum[channel.sha256, channel.page] = image
            self._by_name[acquisition_key(image.name)].append(image)

    def recognise(self, entries: Sequence[PlannedImage], remarks: Remarks) -> list[PlannedImage]:
        """The entries less their repeats, each linked to its image if the project has it."""
        kept: list[PlannedImage] = []
        seen: dict[object, PlannedImage] = {}
        for entry in (part for whole in entries for part in self._as_parted(whole)):
            with remarks.catching():
                entry.existing = self._find(entry)
                identity = entry.existing or next(iter(entry.pages.values())).pixels_sha256
                if entry.existing and entry.existing.deleted_at:
                    cause = "was deleted from this project; restore it there instead"
                    remarks.add(f"{entry.name}: {cause}", is_error=False)
                elif (first := seen.setdefault(identity, entry)) is not entry:
                    # Point files named after either copy still find the image.
                    first.file_names += entry.file_names
                    cause = f"is the same image as {first.name}, which is imported once"
                    remarks.add(f"{entry.name}: {cause}", is_error=False)
                else:
                    entry.new_channels = _lacking(entry.pages, entry.existing)
                    if entry.existing:
                        entry.facts = entry.before = facts_of(entry.existing)
                        entry.notes += self._on_other_pixels(entry, entry.existing)
                    kept.append(entry)
        return kept

    def others(self, entries: Sequence[PlannedImage]) -> list[PlannedImage]:
        """Entries for the project's remaining images, which later files may be meant for."""
        dropped = {entry.existing for entry in entries}
        return [
            PlannedImage(
                key=f"image {image.pk}",
                name=image.name,
                shape=image.shape,
                pages={},
                file_names=[channel.original_name for channel in image.channels.all()],
                facts=(facts := facts_of(image)),
                before=facts,
                existing=image,
            )
            for image in self.images
            if image not in dropped and not image.deleted_at
        ]

    def _on_other_pixels(self, entry: PlannedImage, image: Image) -> list[str]:
        """Notes the files that came with a known channel, for a channel that is already another."""
        stored = {channel.modality: channel for channel in image.channels.all()}
        return [
            f"{page.file.base_name} is not imported: the image has another {modality} channel."
            for modality, page in entry.pages.items()
            if len(entry.pages) > 1 and modality in stored
            if (page.sha256, page.number) not in self._by_checksum
            if pixels_checksum(load_channel(stored[modality])) != page.pixels_sha256
        ]

    def _as_parted(self, entry: PlannedImage) -> Iterator[PlannedImage]:
        """Channels that a lead has parted stay apart, though their names pair up."""
        homes = {m: self._by_checksum.get((p.sha256, p.number)) for m, p in entry.pages.items()}
        images = [image for image in dict.fromkeys(homes.values()) if image]
        if len(images) < 2:
            yield entry
            return
        for image in images:
            pages = {m: p for m, p in entry.pages.items() if (homes[m] or images[0]) == image}
            yield new_entry(image_stem(next(iter(pages.values())).file.name), pages)

    def _find(self, entry: PlannedImage) -> Image | None:
        for page in entry.pages.values():
            if image := self._by_checksum.get((page.sha256, page.number)):
                return image
        first = next(iter(entry.pages.values()))
        for image in self._by_name.get(acquisition_key(entry.name), []):
            channels = {channel.modality: channel for channel in image.channels.all()}
            pages = entry.pages
            if len(pages) == len(channels) == 1:
                # The same pixels are the same image, whichever channel each copy was taken for.
                pages = {Modality(next(iter(channels))): first}
            shared = [modality for modality in pages if modality in channels]
            # Saved again by another tool, or by our own export.
            if shared and all(
                image.shape == entry.shape
                and pixels_checksum(load_channel(channels[each])) == pages[each].pixels_sha256
                for each in shared
            ):
                entry.pages = pages
                return image
        return None


def join_later_channels(entries: Sequence[PlannedImage], remarks: Remarks) -> list[PlannedImage]:
    """Makes each new image that is another channel of a stored one part of that one.

    `entries` have their facts, and include all the project's images.
    """
    stored = defaultdict(list)
    for entry in entries:
        if entry.existing:
            stored[acquisition_key(entry.existing.name)].append(entry)
    new = [entry for entry in entries if entry.existing is None]
    homes = {entry: _home_of(entry, stored.get(acquisition_key(entry.name), [])) for entry in new}
    claims = Counter((homes[entry], modality) for entry in new for modality in _as_named(entry))
    gone = set()
    for entry, home in homes.items():
        pages = _as_named(entry)
        if home is None or any(claims[home, modality] > 1 for modality in pages):
            if acquisition_key(entry.name) in stored:
                entry.notes.append("The project has a different image of this name. Both are kept.")
            continue
        gone.add(entry)
        with remarks.catching():
            home.new_channels = home.new_channels | _lacking(pages, home.existing)
            home.pages, home.file_names = home.pages | pages, entry.file_names + home.file_names
            home.carried, home.tabled = entry.carried | home.carried, entry.tabled | home.tabled
            home.notes += entry.notes
    return [entry for entry in entries if entry not in gone]


def _as_named(entry: PlannedImage) -> dict[Modality, Page]:
    """Beside another channel, a lone "avg" is dark-field after all."""
    (modality, page), *others = entry.pages.items()
    is_avg = not others and parse_name(page.file.name).may_be_averaged
    return {Modality.DARK_FIELD: page} if is_avg else {modality: page, **dict(others)}


def _home_of(entry: PlannedImage, namesakes: Sequence[PlannedImage]) -> PlannedImage | None:
    """The one stored image whose files would have paired with these, had they come together."""
    fitting = [
        each
        for each in namesakes
        if is_same_acquisition(
            entry.candidate(entry.facts), replace(each.candidate(each.before), places=())
        )
    ]
    if len(fitting) != 1 or not (image := fitting[0].existing):
        return None
    channels = list(image.channels.all())
    names = [*entry.file_names, *(channel.original_name for channel in channels)]
    is_free = not any(channel.modality in _as_named(entry) for channel in channels)
    return (
        fitting[0]
        if is_free and all(parse_name(name).modality in SIMULTANEOUS for name in names)
        else None
    )


def _lacking(pages: dict[Modality, Page], image: Image | None) -> dict[Modality, Page]:
    if image is None:
        return pages
    channels = list(image.channels.all())
    lacking = {
        modality: page
        for modality, page in pages.items()
        if not any(
            modality == each.modality or (page.sha256, page.number) == (each.sha256, each.page)
            for each in channels
        )
    }
    sizes = [(page.file.base_name, page.shape) for page in lacking.values()]
    check_same_size([(channels[0].original_name, image.shape), *sizes])
    return lacking
