"""A model's description of itself, kept in the metadata of its safetensors file."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, model_validator
from safetensors import SafetensorError, safe_open

from ml.errors import InputError
from ml.names import subject_key
from ml.points import Kind
from ml.samples import Modality

METADATA_KEY = "coneloop"


class ModelCard(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    # A file of format 2 holds area networks too.
    format: Literal[1, 2] = 2
    architecture: str
    channels: Annotated[tuple[Modality, ...], Field(min_length=1, max_length=len(Modality))]
    kinds: Annotated[tuple[Kind, ...], Field(min_length=1, max_length=len(Kind))] = (Kind.CONE,)
    # "spacing": images are resampled to a standard cone spacing. "fixed": by one zoom, chosen in
    # training. "native": pixels as they come.
    scaling: Literal["spacing", "fixed", "native"] = "spacing"
    # The lowest score that counts as a detection, in the order of `kinds`.
    thresholds: tuple[Annotated[float, Field(ge=0, le=1)], ...] = ()
    # What the lead chose, such as {"readout": "heat-map", "attention": "on"}: see recipes.
    options: dict[str, str] = {}
    # Numbers that only the architecture understands.
    settings: dict[str, FiniteFloat] = {}
    # Where channels are fused late: for each kind, the share of the weight that each channel gets.
    channel_shares: tuple[tuple[Annotated[float, Field(ge=0, le=1)], ...], ...] = ()
    preset: str = ""
    seed: int = 0
    steps: int = 0
    fine_tuned: bool = False
    # The next five cover this model's ancestors too.
    subjects: tuple[str, ...] = ()
    pixel_checksums: tuple[str, ...] = ()
    # Those of the checksums that only ever tuned thresholds, and so can still judge a model.
    held_out_checksums: tuple[str, ...] = ()
    # Leaves aside the simulated images of the starter models, which their credit names.
    simulated: bool = False
    credit: str = ""

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if len(set(self.channels)) < len(self.channels) or len(set(self.kinds)) < len(self.kinds):
            raise ValueError("a channel or a kind is listed twice")
        if self.thresholds and len(self.thresholds) != len(self.kinds):
            raise ValueError("there must be one threshold for each kind")
        shares = [len(one) for one in self.channel_shares]
        if shares and shares != [len(self.channels)] * len(self.kinds):
            raise ValueError("there must be one share for each kind and channel")
        return self

    def threshold(self, kind: Kind) -> float:
        return self.thresholds[self.kinds.index(kind)]

    def learned_subject(self, code: str) -> bool:
        """Whether the model or an ancestor learned from this subject, however its code is spelt."""
        return subject_key(code) in map(subject_key, self.subjects)

    def replace(self, **changes: Any) -> Self:
        return self.model_validate({**dict(self), **changes})

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json")

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls.model_validate(data)


def read_card(path: Path) -> ModelCard:
    """Reads the header alone. `load_detector` checks the weights as well."""
    try:
        with safe_open(path, framework="numpy") as file:
            text = (file.metadata() or {}).get(METADATA_KEY)
    except FileNotFoundError as error:
        raise InputError(f"{path.name}: there is no such model file") from error
    except (SafetensorError, OSError) as error:
        raise InputError(
            f"{path.name}: not a model file (.safetensors), or a damaged one"
        ) from error
    if text is None:
        raise InputError(f"{path.name}: has no model card, so Coneloop did not make it")
    try:
        card = ModelCard.model_validate_json(text)
    except ValidationError as error:
        first = error.errors()[0]
        cause = " ".join([*map(str, first["loc"]), first["msg"]])
        raise InputError(f"{path.name}: its model card cannot be read ({cause!r:.200})") from error
    if not card.thresholds:
        raise InputError(f"{path.name}: its model card gives no thresholds")
    return card


def pixel_checksum(pixels: NDArray[Any]) -> str:
    """Names a channel's values, whatever the file's name, format or number type."""
    digest = hashlib.sha256(repr(pixels.shape).encode())
    for row in pixels:
        digest.update(row.astype(np.dtype("<f4")).tobytes())
    return digest.hexdigest()[:16]
