"""Failures that users can act on, beside `ml.errors.InputError`."""

import errno

from ml.errors import InputError

DISK_FULL = "The server's disk is full. Free some space, then try again."


class ConflictError(InputError):
    """The request is sound, but the present state of the project does not allow it."""


def is_disk_full(error: BaseException | None) -> bool:
    while error is not None:
        if (
            getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
            or getattr(error, "sqlite_errorname", None) == "SQLITE_FULL"
            or getattr(error, "sqlstate", None) == "53100"  # PostgreSQL's disk_full
        ):
            return True
        error = error.__cause__ or error.__context__
    return False
