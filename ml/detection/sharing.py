"""A model file that names no subject, and whose own lab can still tell whom it learned from.

Each code on the card becomes a keyed digest. Codes are short enough to be guessed one by one, so a
digest without a secret key would hide nothing.
"""

import hmac
from collections.abc import Collection, Iterable
from pathlib import Path

from safetensors.numpy import load, save

from ml.detection.card import METADATA_KEY, ModelCard, read_card
from ml.names import subject_key

_PREFIX = "hidden:"


def lab_key(secret: str) -> str:
    """The key to hide codes with, from an installation's secret, which it does not give away."""
    return hmac.new(secret.encode(), b"subject codes on model cards", "sha256").hexdigest()


def is_hidden(code: str) -> bool:
    return code.startswith(_PREFIX)


def hidden(code: str, key: str) -> str:
    if is_hidden(code):
        return code
    return _PREFIX + hmac.new(key.encode(), subject_key(code).encode(), "sha256").hexdigest()[:16]


def has_learned(card: ModelCard, codes: Iterable[str], keys: Collection[str]) -> bool:
    """Whether the card lists one of these codes: openly, or hidden with one of these keys."""
    return any(
        card.learned_subject(code) or any(hidden(code, key) in card.subjects for key in keys)
        for code in codes
    )


def without_codes(path: Path, key: str) -> bytes:
    """The model's file, with every subject code hidden."""
    card = read_card(path)
    card = card.replace(subjects=sorted({hidden(code, key) for code in card.subjects}))
    return save(load(path.read_bytes()), {METADATA_KEY: card.model_dump_json()})
