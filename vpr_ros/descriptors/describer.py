"""From camera images to grids, the same way for the mapper and the localizer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors import hog
from vpr_ros.descriptors.contract import PRESETS, Grids, Network
from vpr_ros.descriptors.mask import Mask
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded
from vpr_ros.settings import DescriberSettings


@dataclass(frozen=True)
class Recipe:
    """How a map's keyframes were described, and so how a drive's frames must be."""

    preset: str
    weights: str = ""
    fingerprint: str = ""
    mask: bytes = b""

    @classmethod
    def named(cls, descriptor: str) -> Recipe:
        if descriptor.lower().endswith(".onnx"):
            return cls("onnx", descriptor)
        if (preset := descriptor.lower() or "hog") not in PRESETS.keys() - {"onnx"}:
            raise VprError(f"descriptor must be hog, dino, fused or FILE.onnx, not {descriptor!r}")
        return cls(preset)


class Glance(NamedTuple):
    """The cheap half of describing: enough to tell whether a frame deserves the rest."""

    images: list[Image]
    cells: Floats
    shown: Floats  # For each camera, the share of the height and of the width, about the centre, that shows the scene.

    @property
    def is_blind(self) -> bool:
        return not self.shown.any()

    def as_seen(self, grids: Grids) -> Grids:
        """With NaN in the cells that show padding, or belong to a blind camera."""
        if self.shown.min() >= 1:
            return grids
        seen = {}
        for kind, grid in grids.items():
            down, across = (np.abs(2 * np.arange(size) + 1 - size) / size for size in grid.shape[1:3])
            is_shown = (down[:, None] < self.shown[:, 0, None, None]) & (across < self.shown[:, 1, None, None])
            seen[kind] = np.where(is_shown[..., None], grid, np.float32("nan"))
        return seen


class Describer:
    def __init__(self, recipe: Recipe, settings: DescriberSettings) -> None:
        self._mask = Mask.read(settings.ignore) if settings.ignore else Mask(recipe.mask)
        self._networks: dict[str, Network] = {}
        self.recipe = replace(recipe, mask=self._mask.file)
        for kind in set(PRESETS[recipe.preset]) - {"hog"}:
            weights = settings.weights or recipe.weights
            self._networks[kind] = network = _network(kind, weights, recipe.fingerprint, settings)
            if weights and expanded(weights).exists():
                weights = str(expanded(weights).resolve())
            self.recipe = replace(self.recipe, weights=weights, fingerprint=network.fingerprint)

    def masked(self, frame: Sequence[Image]) -> list[Image]:
        return [self._mask.apply(image, camera, len(frame)) for camera, image in enumerate(frame)]

    def glance(self, frame: Sequence[Image], shown: Floats | float = 1.0) -> Glance:
        thumbnails = [hog.thumbnail(image) for image in frame]
        sees = np.array([not hog.is_blind(each) for each in thumbnails])
        # A blind camera's noise would be raised to full contrast.
        cells = np.stack([hog.describe(each) for each in thumbnails]) * sees[:, None, None, None]
        return Glance(list(frame), cells, np.ones(2) * shown * sees[:, None])

    def describe(self, glance: Glance) -> Grids:
        grids = {
            kind: np.stack([net.describe(image) for image in glance.images]) for kind, net in self._networks.items()
        }
        return {"hog": glance.cells, **grids}


def _network(kind: str, weights: str, fingerprint: str, settings: DescriberSettings) -> Network:
    from vpr_ros.descriptors.custom import Custom
    from vpr_ros.descriptors.dino import Dino

    try:
        return (Dino if kind == "dino" else Custom)(weights, fingerprint, settings)
    except ImportError as error:
        raise VprError(
            f"this descriptor needs {error.name}, from the extra 'deep': "
            "pip install onnxruntime onnx safetensors huggingface_hub"
        ) from error
