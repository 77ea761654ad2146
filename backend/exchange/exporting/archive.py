"""The zip that is being written, and the names of the files in it."""

import hashlib
import time
import zipfile
from collections.abc import Iterable, Iterator
from itertools import count

from django.core.files.storage import default_storage

from backend.exchange.exporting.selection import ChosenImage
from ml.formats.archives import safe_file_name
from ml.formats.manifest import ListedFile
from ml.names import CHANNEL_WORDS, UNCHECKED_SUFFIX, acquisition_key, image_stem, parse_name
from ml.samples import Modality


class Archive:
    def __init__(self, zip_file: zipfile.ZipFile) -> None:
        self._zip = zip_file
        self._stems: set[str] = set()

    def add(self, path: str, content: bytes | str | Iterable[bytes | str]) -> ListedFile:
        member = zipfile.ZipInfo(path, time.localtime()[:6])
        member.external_attr = 0o644 << 16
        # Images hardly shrink, and a padded montage might shrink past the limit on expansion.
        is_text = path.endswith((".csv", ".json", ".txt", ".xml"))
        member.compress_type = zipfile.ZIP_DEFLATED if is_text else zipfile.ZIP_STORED
        checksum = hashlib.sha256()
        with self._zip.open(member, "w", force_zip64=True) as out:
            for chunk in [content] if isinstance(content, bytes | str) else content:
                data = chunk.encode() if isinstance(chunk, str) else chunk
                checksum.update(data)
                out.write(data)
        return ListedFile(path=path, sha256=checksum.hexdigest())

    def add_stored(self, path: str, stored_name: str) -> ListedFile:
        with default_storage.open(stored_name) as file:
            return self.add(path, file.chunks())

    def stems_for(self, item: ChosenImage, suffix: str = "") -> list[str]:
        """An unused file stem for each of the image's channels, which an import pairs again."""
        modalities = [Modality(channel.modality) for channel in item.channels]
        candidates = ([stem + suffix for stem in own] for own in _candidates(item, modalities))
        stems = next(
            each for each in candidates if self._stems.isdisjoint(map(acquisition_key, each))
        )
        self._stems.update(map(acquisition_key, stems))
        return stems


def _candidates(item: ChosenImage, modalities: list[Modality]) -> Iterator[list[str]]:
    name = parse_name(item.name)
    own = [name.stem]
    if len(modalities) > 1 and item.name == item.image.name:
        own = [image_stem(channel.original_name) for channel in item.channels]
    if [parse_name(stem).modality or Modality.CONFOCAL for stem in own] == modalities:
        yield [_safe(stem) for stem in own]
    for number in count(1):
        base = _safe(name.channel_free) + (f"_{number}" if number > 1 else "")
        yield [f"{base}_{CHANNEL_WORDS[modality]}" for modality in modalities]


def _safe(stem: str) -> str:
    """A stem that is safe as a file's name and a spreadsheet's cell, with room for a suffix."""
    # An image that came from an export of proposals may have been checked since.
    stem = stem.removesuffix(UNCHECKED_SUFFIX) or stem
    safe = safe_file_name(stem.encode()[:190].decode(errors="ignore"))
    return f"_{safe}" if safe[0] in "=+-@ #'" else safe
