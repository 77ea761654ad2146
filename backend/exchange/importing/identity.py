"""Recognising images that the project already has, so that importing twice doubles nothing."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Max

from backend.accounts.models import Project
from backend.exchange.facts import facts_of
from backend.exchange.importing.dropped import Remarks
from backend.exchange.importing.inspection import Page, pixels_checksum
from backend.exchange.importing.planned_images import PlannedImage
from backend.imaging.models import Channel, Image
from backend.imaging.pixels import load_channel
from ml.folders import check_same_size
from ml.names import acquisition_key, parse_name, subject_key
from ml.samples import Modality


def newest_channel(project: Project | None) -> int | None:
    """The id of the project's last channel, which shows whether an import has come in between."""
    channels = Channel.objects.filter(image__project=project)
    return channels.aggregate(newest=Max("pk"))["newest"] if project else None


class KnownImages:
    def __init__(self, project: Project | None) -> None:
        stored = Image.with_deleted.filter(project=project) if project else Image.objects.none()
        self.images = list(stored.select_related("batch__subject").prefetch_related("channels"))
        self._by_checksum: dict[tuple[str, int], Image] = {}
        self._by_name: defaultdict[str, list[Image]] = defaultdict(list)
        for image in self.images:
            for channel in image.channels.all():
                self._by_checksum[channel.sha256, channel.page] = image
            self._by_name[acquisition_key(image.name)].append(image)

    def recognise(self, entries: Sequence[PlannedImage], remarks: Remarks) -> list[PlannedImage]:
        """The entries less their repeats, each linked to its image if the project has it."""
        kept: list[PlannedImage] = []
        seen: dict[object, PlannedImage] = {}
        for entry in entries:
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
                    entry.new_channels = self._lacking(entry)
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
                facts=facts_of(image),
                existing=image,
            )
            for image in self.images
            if image not in dropped and not image.deleted_at
        ]

    def _find(self, entry: PlannedImage) -> Image | None:
        first = next(iter(entry.pages.values()))
        if image := self._by_checksum.get((first.sha256, first.number)):
            return image
        namesakes = self._by_name.get(acquisition_key(entry.name), [])
        for image in namesakes:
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
        if len(namesakes) == 1 and _is_another_channel(entry, namesakes[0]):
            return namesakes[0]
        if any(image.name == entry.name for image in namesakes):
            entry.notes.append("The project has a different image of this name. Both are kept.")
        return None

    @staticmethod
    def _lacking(entry: PlannedImage) -> dict[Modality, Page]:
        if entry.existing is None:
            return entry.pages
        channels = list(entry.existing.channels.all())
        lacking = {
            modality: page
            for modality, page in entry.pages.items()
            if not any(
                modality == each.modality or (page.sha256, page.number) == (each.sha256, each.page)
                for each in channels
            )
        }
        sizes = [(page.file.base_name, page.shape) for page in lacking.values()]
        check_same_size([(channels[0].original_name, entry.existing.shape), *sizes])
        return lacking


def _is_another_channel(entry: PlannedImage, image: Image) -> bool:
    """Whether the names pair up as they would have, had the files come together."""
    channels = list(image.channels.all())
    names = [*entry.file_names, *(channel.original_name for channel in channels)]
    return (
        not image.deleted_at
        and not any(channel.modality in entry.pages for channel in channels)
        and all(parse_name(name).modality for name in names)
        and subject_key(entry.facts.subject or "") in ("", subject_key(image.batch.subject.code))
    )
