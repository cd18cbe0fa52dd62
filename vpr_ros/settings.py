"""Every default, range and help text, once. Flags, ROS parameters and the docs follow from these."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple, TypeVar

from vpr_ros.descriptors.registry import DESCRIPTORS
from vpr_ros.errors import VprError

Group = TypeVar("Group", bound="Settings")
MATCHERS = (
    "dtw; landmarks, retrieval or retrieval:pool; "
    "or one of paper-dtw, nearest, able[:LENGTH], svm, seqslam[:LENGTH] and bayes, with or without :centred"
)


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

    @classmethod
    def picked_from(cls: type[Group], values: Mapping[str, Any]) -> Group:
        """This group's settings out of all of a command's flags or a node's parameters."""
        picked = {each.name: values[each.name] for each in fields(cls) if values.get(each.name) is not None}
        return cls(**{name: tuple(value) if isinstance(value, list) else value for name, value in picked.items()})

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
    descriptor: str = _option("", f"{DESCRIPTORS}. By default hog, or that of the map being continued.")
    overwrite: bool = _option(False, "Replace the map if it exists.")
    append: bool = _option(False, "Continue the map if it exists.")
    route: str = _option("", "The route to record or continue. By default the one recorded last, or 'route'.")
    pictures: bool = _option(True, "Keep a small picture of each keyframe, for verifying, RViz and describing anew.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.overwrite and self.append:
            raise VprError("a map cannot be both replaced and continued: choose append or overwrite (--force)")


@dataclass(frozen=True, kw_only=True)
class LocalizerSettings(DescriberSettings):
    allow_reverse: bool = _option(False, "Follow a robot that backs up along the route.")
    coast_distance: float = _option(3.0, "Metres to keep tracking on odometry while the camera is blind.", (0.0, 1e3))


@dataclass(frozen=True, kw_only=True)
class SyncSettings(Settings):
    slop: float = _option(0.1, "Seconds by which the images of several cameras may differ.", (0.001, 10.0))


@dataclass(frozen=True, kw_only=True)
class SourceSettings(SyncSettings):
    topic: tuple[str, ...] = _option((), "The camera topic of a bag. Give it several times for several cameras.")
    fps: float = _option(10.0, "Frames a second of a folder of images.", (0.001, 10_000.0))


@dataclass(frozen=True, kw_only=True)
class TfSettings(Settings):
    global_frame_id: str = _option("map", "The fixed frame in TF.")
    odom_frame_id: str = _option("odom", "The odometry frame in TF.")
    base_frame_id: str = _option("base_link", "The robot's frame in TF.")


@dataclass(frozen=True, kw_only=True)
class NodeSettings(SyncSettings, TfSettings):
    map: str = _option("", "The map file, NAME.vprmap. Required.")
    cameras: tuple[str, ...] = _option(("image",), "The image topics: one for each camera, always in the same order.")
    autostart: bool = _option(True, "Start at once, without waiting to be told.")


@dataclass(frozen=True, kw_only=True)
class MappingNodeSettings(NodeSettings):
    poses: str = _option("", "Where poses come from: a topic, or tf. By default the map has none.")


@dataclass(frozen=True, kw_only=True)
class LocalizationNodeSettings(NodeSettings):
    odometry: str = _option("odom", "Where odometry comes from, if there is any: a topic, or tf. Empty for none.")
    tf_broadcast: bool = _option(False, "Send the transform from the fixed frame to the odometry frame.")
    transform_tolerance: float = _option(0.5, "Seconds by which that transform is dated ahead.", (0.0, 10.0))
    learn: bool = _option(False, "Add what is seen while tracking to the map file.")
    timeout: float = _option(
        1.0, "Seconds without a new image before the state is lost. A slow camera gets three periods.", (0.01, 3600.0)
    )
    detect_freeze: bool = _option(True, "Take identical images for a frozen camera. Turn off in a noiseless simulator.")
