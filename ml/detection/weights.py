"""A network's weights on disk, beside its card."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load, save
from torch import Tensor, nn

from ml.errors import InputError


def write_tensors(path: Path, tensors: Mapping[str, Tensor], metadata: dict[str, str]) -> None:
    """Whole or not at all: a reader never meets half a file."""
    unfinished = path.with_name(f"{path.name}.part")
    plain = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    try:
        unfinished.write_bytes(save(plain, metadata))
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def read_weights(path: Path) -> dict[str, Tensor]:
    # From bytes, not mapped: the file may then be replaced or deleted while the model is in use.
    try:
        return load(path.read_bytes())
    except KeyError as error:
        raise InputError("its weights are of an unknown number type") from error


def fill(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Loads weights that may have come from anywhere."""
    expected = {name: (tensor.shape, tensor.dtype) for name, tensor in network.state_dict().items()}
    if expected != {name: (tensor.shape, tensor.dtype) for name, tensor in weights.items()}:
        raise InputError("its weights do not fit the network that its card describes")
    if not all(torch.isfinite(tensor).all() for tensor in weights.values()):
        raise InputError("some of its weights are not finite numbers")
    network.load_state_dict(weights)
