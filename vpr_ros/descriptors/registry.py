"""What `--descriptor` may name. `vpr --help` reads this, so it imports no descriptor."""

from __future__ import annotations

from dataclasses import dataclass

from vpr_ros.errors import VprError

# For each choice, the descriptors whose z-scores it adds up, and their weights.
PRESETS = {
    "hog": {"hog": 1.0},
    "fused": {"hog": 0.5, "dino": 0.5},
    "dino": {"dino": 0.7},  # Turned down: alone, it rates all places of one sort highly.
    "hog:plain": {"plain_hog": 1.0},
    "ldb": {"ldb": 1.0},
    "ldb:invariant": {"invariant_ldb": 1.0},
    "sift": {"sift": 1.0},
    "fisher": {"fisher": 1.0},
    "onnx": {"onnx": 1.0},
}
NAMED_PRESETS = [name for name in PRESETS if name != "onnx"]  # That one is chosen by its file's name.
DESCRIPTORS = f"{', '.join(NAMED_PRESETS)} or FILE.onnx"


@dataclass(frozen=True)
class DescriptorSpec:
    """How a map's keyframes were described, and so how a drive's frames must be."""

    preset: str
    weights: str = ""
    fingerprint: str = ""
    mask: bytes = b""

    @classmethod
    def named(cls, descriptor: str) -> DescriptorSpec:
        if descriptor.lower().endswith(".onnx"):
            return cls("onnx", descriptor)
        if (preset := descriptor.lower() or "hog") not in NAMED_PRESETS:
            raise VprError(f"descriptor must be {DESCRIPTORS}, not {descriptor!r}")
        return cls(preset)

    @property
    def name(self) -> str:
        return self.weights if self.preset == "onnx" else self.preset

    @property
    def beside_hog(self) -> list[str]:
        """The descriptors that it adds to HOG, which every map holds for verification and keyframe selection."""
        return [name for name in PRESETS[self.preset] if name != "hog"]
