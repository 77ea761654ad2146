"""Sets of channels, spelled as `Image.channel_set` spells them: "confocal+split"."""

from collections.abc import Iterable
from itertools import combinations

from ml.samples import CONE_CHANNELS, Modality, channels_to_read


def channel_set_of(modalities: Iterable[str]) -> str:
    return "+".join(sorted(modalities))


_EVERY_SET = [
    channel_set_of(some)
    for size in range(1, len(Modality) + 1)
    for some in combinations(Modality, size)
]
# The channels that show cones, and that dark cones and combined detectors need together.
PAIR = channel_set_of(CONE_CHANNELS)


def modalities_in(channel_set: str) -> list[Modality]:
    return [one for one in Modality if one.value in channel_set.split("+")]


def readable(channel_set: str) -> str:
    """The part that models read."""
    return channel_set_of(channels_to_read(modalities_in(channel_set)))


def includes(channel_set: str, part: str) -> bool:
    return set(part.split("+")) <= set(channel_set.split("+"))


def sets_including(part: str) -> list[str]:
    return [one for one in _EVERY_SET if includes(one, part)]


def sets_read_as(channel_set: str) -> list[str]:
    return [one for one in _EVERY_SET if readable(one) == channel_set]


READABLE_SETS = [one for one in _EVERY_SET if readable(one) == one]
