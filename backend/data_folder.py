"""The one folder that holds an embedded lab's database, files and secret key."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def default_data_folder() -> Path:
    return user_data_path("coneloop", appauthor=False)


def open_data_folder() -> Path:
    folder = Path(os.environ.get("CONELOOP_DATA") or default_data_folder()).expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key() -> str:
    """The installation's secret: the one in the environment, or else the data folder's."""
    return os.environ.get("CONELOOP_SECRET_KEY") or _stored_secret_key(open_data_folder())


def _stored_secret_key(folder: Path) -> str:
    """The folder's key, generated on first use."""
    path = folder / "secret-key"
    with FileLock(folder / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50), encoding="ascii")
        return path.read_text(encoding="ascii")
