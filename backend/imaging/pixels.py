"""A stored image's pixels, wherever the storage keeps its files."""

from typing import Any

from numpy.typing import NDArray

from backend.imaging.models import Channel, Image
from backend.storage import local_path
from ml.images.read import read_image
from ml.samples import Modality


def load_channel(channel: Channel) -> NDArray[Any]:
    with local_path(str(channel.original.name)) as path:
        pixels = read_image(path, page=channel.page)
    image = channel.image
    # A window that came in with an export has a file of its own. Any other reads its tile's.
    return pixels[image.cut.slices].copy() if image.cut and pixels.shape != image.shape else pixels


def load_channels(image: Image) -> dict[Modality, NDArray[Any]]:
    return {Modality(channel.modality): load_channel(channel) for channel in image.channels.all()}
