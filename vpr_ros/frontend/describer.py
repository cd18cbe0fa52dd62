"""From camera images to grids, the same way for the mapper and the localizer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors import hog
from vpr_ros.descriptors.contract import Extractor, Grids, NetworkOptions, descriptor
from vpr_ros.descriptors.registry import DescriptorSpec
from vpr_ros.errors import VprError
from vpr_ros.frontend.mask import Mask
from vpr_ros.paths import expanded
from vpr_ros.settings import DescriberSettings

Name = TypeVar("Name")


class PreprocessedFrame(NamedTuple):
    """A frame with only the cheap work done: enough to tell whether it deserves the rest."""

    images: list[Image]
    thumbnails: list[Image]
    cells: Floats  # Their HOG.
    # For each camera, the share of the height and of the width, about the centre, that shows the scene.
    visible: Floats
    width: float = 1.0  # Of the first image as it was cropped or padded, in widths of its camera's own.
    is_provisional: bool = False  # Fitted to the map's aspect ratio by a guess. A wrong zoom looks like being ahead.

    @property
    def is_blind(self) -> bool:
        return not self.visible.any()

    def only_visible(self, grids: dict[Name, Floats]) -> dict[Name, Floats]:
        """With NaN in the cells that show padding, or belong to a blind camera."""
        if self.visible.min() >= 1:
            return grids
        (heights, widths), kept = self.visible.T[..., None, None], {}
        for name, grid in grids.items():
            down, across = (np.abs(2 * np.arange(size) + 1 - size) / size for size in grid.shape[1:3])
            kept[name] = np.where(((down[:, None] < heights) & (across < widths))[..., None], grid, np.float32("nan"))
        return kept


class Describer:
    def __init__(self, spec: DescriptorSpec, settings: DescriberSettings) -> None:
        self._mask = Mask.read(settings.ignore) if settings.ignore else Mask(spec.mask)
        self.extractors: dict[str, Extractor] = {}  # Of each descriptor but HOG.
        self.spec, weights = replace(spec, mask=self._mask.file), settings.weights or spec.weights
        network = NetworkOptions(weights, spec.fingerprint, bool(settings.weights), settings.provider, settings.threads)
        for name in spec.beside_hog:
            self.extractors[name] = extractor = _load(name, network)
            if weights and expanded(weights).exists():
                weights = str(expanded(weights).resolve())
            self.spec = replace(self.spec, weights=weights, fingerprint=extractor.fingerprint)

    def masked(self, images: Sequence[Image]) -> list[Image]:
        return [self._mask.apply(image, camera, len(images)) for camera, image in enumerate(images)]

    def describe(self, frame: PreprocessedFrame) -> Grids:
        return {"hog": frame.cells, **{name: extract(each, frame.images) for name, each in self.extractors.items()}}


def preprocess(images: Sequence[Image], visible: Floats | float = 1.0) -> PreprocessedFrame:
    thumbnails = [hog.thumbnail(image) for image in images]
    cells, shares = np.array([hog.describe(each) for each in thumbnails]), np.full((len(images), 2), visible, float)
    for camera, thumbnail in enumerate(thumbnails):
        if hog.is_blind(thumbnail):  # Its noise would be raised to full contrast.
            cells[camera] = shares[camera] = 0
    return PreprocessedFrame(list(images), thumbnails, cells, shares)


def extract(extractor: Extractor, images: Sequence[Image]) -> Floats:
    return np.stack([extractor.describe(image) for image in images])


def _load(name: str, network: NetworkOptions) -> Extractor:
    try:
        return descriptor(name).load(network)
    except ImportError as error:
        raise VprError(
            f"this descriptor needs {error.name}, from the extra 'deep': "
            "pip install onnxruntime onnx safetensors huggingface_hub"
        ) from error
