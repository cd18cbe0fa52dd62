"""Every default, range and help text, once. Flags, ROS parameters and the docs follow from these."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from vpr_ros.errors import VprError


class Option(NamedTuple):
    name: str
    default: Any
    help: str
    limits: tuple[float, float] | None


def _option(default: Any, text: str, limits: tuple[float, float] | None = None) -> Any:
    return field(default=default, metadata={"help": text, "limits": limits})


@dataclass(frozen=True, kw_only=True)
class Settings:
    """A group of settings that refuses bad values."""

    @classmethod
    def options(cls) -> list[Option]:
        return [Option(each.name, each.default, each.metadata["help"], each.metadata["limits"]) for each in fields(cls)]

    def __post_init__(self) -> None:
        for name, default, _, limits in self.options():
            value, kind = getattr(self, name), type(default)
            if type(value) is not kind and not (kind is float and type(value) is int):
                raise VprError(f"{name} must be of type {kind.__name__}, not {value!r}")
            if limits and not limits[0] <= value <= limits[1]:
                raise VprError(f"{name} must be between {limits[0]} and {limits[1]}, not {value}")


@dataclass(frozen=True, kw_only=True)
class DescriberSettings(Settings):
    ignore: str = _option("", "Mask image, white where the camera sees the robot itself. A map remembers its own.")
    weights: str = _option(
        "", "Hugging Face name or folder of the DINOv2 weights, or the .onnx file. A map remembers its own."
    )
    provider: str = _option("cpu", "ONNX Runtime execution provider for a network: cpu, cuda, tensorrt or another.")
    threads: int = _option(1, "CPU threads for a network.", (1, 256))


@dataclass(frozen=True, kw_only=True)
class MapperSettings(DescriberSettings):
    descriptor: str = _option("hog", "How images are described: hog, dino, fused or FILE.onnx.")
    overwrite: bool = _option(False, "Replace the map if it exists.")
    pictures: bool = _option(True, "Keep a small picture of each keyframe, for RViz and for describing it anew.")


@dataclass(frozen=True, kw_only=True)
class LocalizerSettings(DescriberSettings):
    pass


@dataclass(frozen=True, kw_only=True)
class SourceSettings(Settings):
    topic: str = _option("", "The camera topic of a bag that has several.")
    fps: float = _option(10.0, "Frames a second of a folder of images.", (0.001, 10_000.0))


@dataclass(frozen=True, kw_only=True)
class NodeSettings(Settings):
    map: str = _option("", "The map file, NAME.vprmap. Required.")


@dataclass(frozen=True, kw_only=True)
class WatchdogSettings(Settings):
    timeout: float = _option(
        1.0, "Seconds without a new image before the state is lost. A slow camera gets three periods.", (0.01, 3600.0)
    )
    detect_freeze: bool = _option(True, "Take identical images for a frozen camera. Turn off in a noiseless simulator.")
