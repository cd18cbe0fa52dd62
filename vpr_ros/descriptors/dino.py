"""DINOv2's patch tokens on a 7 x 12 grid."""

from __future__ import annotations

import os
import tempfile
from pathlib import Path

import numpy as np

from vpr_ros.arrays import Floats, Image
from vpr_ros.descriptors import runtime
from vpr_ros.descriptors.contract import Descriptor, Extractor, NetworkOptions
from vpr_ros.errors import VprError
from vpr_ros.paths import expanded

DEFAULT_WEIGHTS = "facebook/dinov2-small"
WEIGHTS_FILE = "model.safetensors"
ROWS, COLUMNS, PATCH = 7, 12, 14
LAYERS = 8  # Later layers say more of what things are than of which ones they are.
CHANNELS = 128


def load(network: NetworkOptions, precision: str = "") -> Extractor:
    # Integer arithmetic is quicker on a CPU, and slower everywhere else.
    precision = precision or ("int8" if network.provider.lower().startswith("cpu") else "float32")
    fingerprint = network.fingerprint
    # Once converted, a map's weights are not needed again, unless the user names some.
    if network.is_named_by_user or not _converted(fingerprint, precision).is_file():
        published = _find(network.weights or DEFAULT_WEIGHTS)
        fingerprint = runtime.fingerprint(published, fingerprint)
        if not _converted(fingerprint, precision).is_file():
            _convert(published, _converted(fingerprint, precision), precision)
    session = runtime.session(_converted(fingerprint, precision), network)

    def describe(image: Image) -> Floats:
        (tokens,) = session.run(None, {"image": runtime.tensor(image, COLUMNS * PATCH, ROWS * PATCH)})
        # Adding channels up is a projection that needs no training, and it cuts the map to a third.
        return np.asarray(tokens.reshape(ROWS, COLUMNS, -1, CHANNELS).sum(axis=2))

    return Extractor(describe, fingerprint)


DESCRIPTOR = Descriptor(load, usual_spread=0.014, max_shift=(1, 4), patch=2, decorrelation=0.3)


def _converted(fingerprint: str, precision: str) -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "vpr_ros"
    return cache / f"dino-{fingerprint[:16]}-{ROWS}x{COLUMNS}x{LAYERS}-{precision}.onnx"


def _find(weights: str) -> Path:
    path = expanded(weights)
    if path.exists() or path.is_absolute():
        path = path if path.is_file() else path / WEIGHTS_FILE
        if not path.is_file():
            raise VprError(f"there are no weights at {path}")
        return path

    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(weights, WEIGHTS_FILE)
        return Path(cached if isinstance(cached, str) else hf_hub_download(weights, WEIGHTS_FILE))
    except Exception as error:  # The hub's errors depend on its version and its HTTP library.
        raise VprError(
            f"{weights} is no folder and cannot be downloaded ({type(error).__name__}); "
            f"set weights to a folder that holds {WEIGHTS_FILE}"
        ) from error


def _convert(published: Path, target: Path, precision: str) -> None:
    import onnx
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    from vpr_ros.descriptors import dino_graph

    try:
        model = dino_graph.build(load_file(published), (ROWS, COLUMNS), LAYERS, integers=precision == "int8")
    except (KeyError, ValueError, SafetensorError) as error:
        raise VprError(f"{published} does not hold DINOv2 weights: {error}") from error
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        onnx.save(model, draft)
        draft.replace(target)
