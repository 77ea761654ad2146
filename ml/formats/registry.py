"""Every point format, found in `tools/`: a new one needs only its file there."""

import pkgutil
from importlib import import_module

from ml.formats import tools
from ml.formats.interface import Format

OWN_FORMAT = "coneloop"

_NAMES = sorted(
    (module.name for module in pkgutil.iter_modules(tools.__path__)),
    key=lambda name: (name != OWN_FORMAT, name),
)
FORMATS: dict[str, Format] = {
    name: import_module(f"{tools.__name__}.{name}").FORMAT for name in _NAMES
}
EXPORT_FORMATS = {
    name: each
    for name, each in FORMATS.items()
    if name == OWN_FORMAT or each.write_beside or each.write_for_all
}


def readers_of(file_name: str) -> list[Format]:
    """The formats that a file of this name may be in, in the order to ask them."""
    fitting = [each for each in FORMATS.values() if file_name.lower().endswith(each.endings)]
    return sorted(fitting, key=lambda each: each.is_fallback)


def is_point_file(file_name: str) -> bool:
    return bool(readers_of(file_name))
