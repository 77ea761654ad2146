"""The GPU if there is one, and what to do when its memory runs out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch

from ml.errors import InputError


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """In hardware, that is: emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def mixed_precision(device: torch.device) -> torch.autocast:
    # bfloat16 has the range of float32, so gradients need no scaling.
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))


@contextmanager
def memory_explained() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            "the GPU is out of memory: close other programs that use it, "
            "or set CUDA_VISIBLE_DEVICES=-1 to work without it"
        ) from error


def with_largest_batch(step: Callable[[int], float], batch_size: int) -> tuple[float, int]:
    """Runs a step, halving the batch until it fits. Gives its loss and the size that fitted."""
    while batch_size > 1:
        try:
            return step(batch_size), batch_size
        except torch.OutOfMemoryError:
            batch_size //= 2
        torch.cuda.empty_cache()
    with memory_explained():
        return step(1), 1
