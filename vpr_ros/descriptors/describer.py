"""From camera images to grids, the same way for the mapper and the localizer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors import fisher, hog, ldb, plain_hog, sift
from vpr_ros.descriptors.contract import PRESETS, Extractor, Grids
from vpr_ros.descriptors.mask import Mask
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded
from vpr_ros.settings import DescriberSettings

Name = TypeVar("Name")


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
        names = [name for name in PRESETS if name != "onnx"]
        if (preset := descriptor.lower() or "hog") not in names:
            raise VprError(f"descriptor must be {', '.join(names)} or FILE.onnx, not {descriptor!r}")
        return cls(preset)

    @property
    def name(self) -> str:
        return self.weights if self.preset == "onnx" else self.preset


class Glance(NamedTuple):
    """The cheap half of describing: enough to tell whether a frame deserves the rest."""

    images: list[Image]
    cells: Floats
    shown: Floats  # For each camera, the share of the height and of the width, about the centre, that shows the scene.

    @property
    def is_blind(self) -> bool:
        return not self.shown.any()

    def as_seen(self, grids: dict[Name, Floats]) -> dict[Name, Floats]:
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
        self.extractors: dict[str, Extractor] = {}  # Of each kind but hog.
        self.recipe = replace(recipe, mask=self._mask.file)
        for kind in set(PRESETS[recipe.preset]) - {"hog"}:
            weights = settings.weights or recipe.weights
            self.extractors[kind] = extractor = _extractor(kind, weights, recipe.fingerprint, settings)
            if weights and expanded(weights).exists():
                weights = str(expanded(weights).resolve())
            self.recipe = replace(self.recipe, weights=weights, fingerprint=extractor.fingerprint)

    def masked(self, frame: Sequence[Image]) -> list[Image]:
        return [self._mask.apply(image, camera, len(frame)) for camera, image in enumerate(frame)]

    def glance(self, frame: Sequence[Image], shown: Floats | float = 1.0) -> Glance:
        thumbnails = [hog.thumbnail(image) for image in frame]
        cells, shares = np.array([hog.describe(each) for each in thumbnails]), np.full((len(frame), 2), shown, float)
        for camera, thumbnail in enumerate(thumbnails):
            if hog.is_blind(thumbnail):  # Its noise would be raised to full contrast.
                cells[camera] = shares[camera] = 0
        return Glance(list(frame), cells, shares)

    def describe(self, glance: Glance) -> Grids:
        return {"hog": glance.cells, **{kind: extract(each, glance.images) for kind, each in self.extractors.items()}}


def extract(extractor: Extractor, frame: Sequence[Image]) -> Floats:
    return np.stack([extractor.describe(image) for image in frame])


class _Formula(NamedTuple):
    describe: Callable[[Image], Floats]
    fingerprint: str = ""


_FORMULAS = {
    "plain_hog": plain_hog.describe,
    "ldb": ldb.describe,
    "invariant_ldb": ldb.describe_invariant,
    "sift": sift.describe,
    "fisher": fisher.describe,
}


def _extractor(kind: str, weights: str, fingerprint: str, settings: DescriberSettings) -> Extractor:
    if kind in _FORMULAS:
        return _Formula(_FORMULAS[kind])
    from vpr_ros.descriptors.custom import Custom
    from vpr_ros.descriptors.dino import Dino

    try:
        return (Dino if kind == "dino" else Custom)(weights, fingerprint, settings)
    except ImportError as error:
        raise VprError(
            f"this descriptor needs {error.name}, from the extra 'deep': "
            "pip install onnxruntime onnx safetensors huggingface_hub"
        ) from error
