"""A version with its image's pixels, as training and scoring take it."""

from backend.annotations.models import Version
from backend.imaging.pixels import load_channels
from ml.samples import LabelledImage


def labelled_image(version: Version) -> LabelledImage:
    image = version.image
    return LabelledImage(
        name=image.name,
        subject=image.batch.subject.code,
        channels=load_channels(image),
        points=version.read_points(),
        region=version.read_region(),
        kinds=version.read_kinds(),
        location=image.location,
        eccentricity_deg=image.eccentricity_deg,
    )
