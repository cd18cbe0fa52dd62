"""What the descriptors that run a network share."""

from __future__ import annotations

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from vpr_ros import images
from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors.contract import NetworkOptions
from vpr_ros.errors import VprError

_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)


def session(path: Path, network: NetworkOptions) -> Any:
    import onnxruntime

    available = {name.lower().removesuffix("executionprovider"): name for name in onnxruntime.get_available_providers()}
    provider = available.get(network.provider.lower().removesuffix("executionprovider"))
    if provider is None:
        raise VprError(f"this ONNX Runtime has no provider {network.provider!r}, only {', '.join(available)}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = network.threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # The robot needs its cores too.
    try:
        opened = onnxruntime.InferenceSession(str(path), options, providers=[provider])
    except Exception as error:  # ONNX Runtime's errors share no base class.
        raise VprError(f"cannot load the network {path}: {str(error).splitlines()[0]}") from error
    if provider not in opened.get_providers():
        raise VprError(f"the provider {network.provider!r} did not start; check its drivers, or use cpu")
    return opened


def tensor(image: Image, width: int, height: int) -> Floats:
    """A batch of one RGB image, channels first, normalized as for ImageNet."""
    rgb = images.bgr(images.resized(image, width, height))[..., ::-1] / np.float32(255)
    return np.ascontiguousarray(((rgb - _IMAGENET_MEAN) / _IMAGENET_SPREAD).transpose(2, 0, 1)[None], np.float32)


def fingerprint(path: Path, expected: str) -> str:
    """The file's SHA-256, which must be the one that the map expects, if it expects any."""
    found = hashlib.sha256(path.read_bytes()).hexdigest()
    if expected and found != expected:
        raise VprError(f"{path} holds other weights ({found[:12]}) than those that built the map ({expected[:12]})")
    return found
