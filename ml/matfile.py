"""MATLAB .mat files, read one numeric array at a time so that sizes are known before loading."""

from collections.abc import Collection
from typing import IO, Any

import scipy.io
from numpy.typing import NDArray

from ml.errors import InputError

_NUMERIC = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}


def array_shapes(file: IO[bytes], name: str) -> dict[str, tuple[int, ...]]:
    file.seek(0)
    if file.read(10) == b"MATLAB 7.3":
        raise InputError(f"{name}: is a MATLAB 7.3 file; save it again with save(..., '-v7')")
    file.seek(0)
    return {variable: shape for variable, shape, kind in scipy.io.whosmat(file) if kind in _NUMERIC}


def load_arrays(file: IO[bytes], variables: Collection[str]) -> dict[str, NDArray[Any]]:
    file.seek(0)
    loaded = scipy.io.loadmat(file, variable_names=list(variables))
    return {variable: loaded[variable] for variable in variables}
