"""Decoders raise every kind of exception on a damaged file; users should see one plain line."""

from collections.abc import Iterator
from contextlib import contextmanager

from ml.errors import InputError


@contextmanager
def decoding(name: str, what: str) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{name}: {error.strerror}") from error
    except Exception as error:
        detail = " ".join(str(error).split())[:120] or type(error).__name__
        raise InputError(
            f"{name}: cannot be read as {what}; it is truncated or damaged ({detail})"
        ) from error
