"""The trainable architectures, with their presets and options. Nothing here loads torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ml.errors import InputError


@dataclass(frozen=True)
class Option:
    label: str
    # From value to label. The first is the default.
    choices: Mapping[str, str]


@dataclass(frozen=True)
class Architecture:
    label: str
    # Offers train(Training) and load(card, weights), each returning a CellDetector.
    module: str
    # From name to description. The first is the default.
    presets: Mapping[str, str]
    options: Mapping[str, Option] = field(default_factory=dict)


DEFAULT_ARCHITECTURE = "aa-unet"
ARCHITECTURES = {
    "aa-unet": Architecture(
        label="AA-U-Net",
        module="ml.detection.aa_unet.model",
        presets={
            "fast": "Fast: as long as it pays, a few minutes at most",
            "thorough": "Thorough: five times as long",
            "paper": "As published (SGD, 500 epochs): hours without a GPU",
        },
        options={
            "readout": Option(
                "Centres from",
                {"heat-map": "Peaks of the heat map", "flows": "Centres of mass of the cell masks"},
            ),
            "attention": Option("Attention", {"on": "On", "off": "Off"}),
        },
    ),
    "rac-cnn": Architecture(
        label="RAC-CNN",
        module="ml.detection.rac_cnn.model",
        presets={
            "quick": "Quick: a narrower network, a few minutes",
            "paper": "As published (SGD, 100 epochs): hours without a GPU",
        },
    ),
}


def architecture_named(name: str) -> Architecture:
    return ARCHITECTURES[_chosen("architecture", name, ARCHITECTURES)]


def resolve(
    architecture: str, preset: str | None = None, options: Mapping[str, str] | None = None
) -> tuple[str, dict[str, str]]:
    """The preset and every option, checked, with defaults for those not given."""
    offered = architecture_named(architecture)
    given = options or {}
    for name in given:
        _chosen(f"option of {offered.label}", name, offered.options)
    return _chosen(f"preset of {offered.label}", preset, offered.presets), {
        name: _chosen(f"choice of {name}", given.get(name), option.choices)
        for name, option in offered.options.items()
    }


def _chosen(what: str, name: str | None, offered: Mapping[str, object]) -> str:
    if name is None:
        return next(iter(offered))
    if name not in offered:
        raise InputError(
            f"{name!r:.60} is not a known {what} (known: {', '.join(offered) or 'none'})"
        )
    return name
