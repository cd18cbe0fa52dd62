"""What a descriptor must give, and what the tracker must know about its kind."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from vpr_ros.arrays import Floats, Image

# For each kind, an array of cameras x rows x columns x channels.
Grids = dict[str, Floats]


class Extractor(Protocol):
    @property
    def fingerprint(self) -> str:
        """Names the weights, if there are any, so that a map is never read with others."""

    def describe(self, image: Image, /) -> Floats:
        """A float32 grid of rows x columns x channels; 1 x 1 for a global descriptor."""


class Kind(NamedTuple):
    reach: tuple[int, int]  # The rows and columns by which two views of one place may be shifted.
    usual_spread: float  # Of chance similarities. It stands in where a map is too short to tell.
    patch: int = 0  # Cells across one patch of local structure; 0 if the kind has none.
    usual_agreement: float = 0.0  # Of the patches of different places.
    decorrelation: float = 0.0  # From 0, channels as they are, to 0.5, fully whitened.
    detail: tuple[int, int] = (320, 240)  # The width and height beyond which an image tells it nothing more.


KINDS = {
    "hog": Kind((1, 7), 0.045, patch=3, usual_agreement=0.2),
    "dino": Kind((1, 4), 0.014, patch=2, usual_agreement=0.35, decorrelation=0.3),
    "onnx": Kind((0, 0), 0.1, detail=(960, 720)),
    "plain_hog": Kind((1, 5), 0.04, detail=(640, 480)),
    "ldb": Kind((0, 0), 0.1),
    "invariant_ldb": Kind((0, 0), 0.1),
    "sift": Kind((0, 0), 0.1),
    "fisher": Kind((0, 0), 0.025),
}
# The kinds whose scores each choice adds up, and their weights. Every map also holds hog, for verification.
# A network alone is turned down: it rates places of one sort highly, and no second opinion dilutes that.
PRESETS = {
    "hog": {"hog": 1.0},
    "dino": {"dino": 0.7},
    "fused": {"hog": 0.5, "dino": 0.5},
    "onnx": {"onnx": 1.0},
    "hog:plain": {"plain_hog": 1.0},
    "ldb": {"ldb": 1.0},
    "ldb:invariant": {"invariant_ldb": 1.0},
    "sift": {"sift": 1.0},
    "fisher": {"fisher": 1.0},
}
